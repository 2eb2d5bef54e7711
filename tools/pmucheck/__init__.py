"""The host side of pmucheck: runs the image under QEMU and reads its reports.

As a library:

    from pmucheck.request import Request
    from pmucheck.run import run

    report = run(Request(cpu="turin", faults=["gp:0xc001103b"], options=["run=ibs.*"]))
    print(report.verdict, [check.id for check in report.failed])
"""
