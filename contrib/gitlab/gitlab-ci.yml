# Tests the virtual PMU of a runner's KVM and shows each check in GitLab's test report.
# The runner needs /dev/kvm, a PMU, and pmucheck installed.
pmucheck:
  tags: [kvm]
  variables:
    PMUCHECK_ARGS: --target kvm --smp 2
  script:
    - pmucheck run $PMUCHECK_ARGS > pmucheck.tap
  # This runs after a failure too, and leaves the job's status alone.
  after_script:
    - pmucheck report pmucheck.tap --junit pmucheck.xml --html pmucheck.html
  artifacts:
    when: always
    paths: [pmucheck.tap, pmucheck.html]
    reports:
      junit: pmucheck.xml
