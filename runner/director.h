/* The boot CPU's part in a check of SCOPE_MACHINE: running its body, which directs the others. */
#ifndef RUNNER_DIRECTOR_H
#define RUNNER_DIRECTOR_H

void director_run(void);

#endif
