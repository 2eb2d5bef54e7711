/* What the runner's unit tests share: seeded chance, and text as editors save it. */
#ifndef SELFTEST_RUNNER_FIXTURE_H
#define SELFTEST_RUNNER_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define CASES     2000
#define TEXT_SIZE 8192

/* From 0 to limit - 1. Each program gets the same sequence. */
unsigned chance(unsigned limit);

/* On the heap, with exactly the one spare byte that the parsers may use. */
struct saved {
    char *bytes;
    size_t size;
};

struct saved save_plainly(const char *text);
/* With a random encoding, mark and line ends, comments, blank lines and spaces around '='. */
struct saved save_awkwardly(const char *text, bool in_any_case);
/* Pieces of `vocabulary` (which ends in NULL) and random bytes. */
struct saved save_garbage(const char *const *vocabulary);

#endif
