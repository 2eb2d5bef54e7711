/* One run, from its options to its verdict. */
#ifndef RUNNER_MAIN_H
#define RUNNER_MAIN_H

/* Called with the firmware still in charge, and `machine` filled in. */
_Noreturn void runner_main(void);

#endif
