#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "sim/qemu/decode.h"

static const struct {
    const char *text;
    uint8_t bytes[DECODE_BUFFER_BYTES];
    enum pmusim_kind kind;
    unsigned flops;
} cases[] = {
    {"jne near", {0x0f, 0x85}, PMUSIM_JCC, 0},
    {"call r8", {0x41, 0xff, 0xd0}, PMUSIM_CALL_INDIRECT, 0},
    {"notrack jmp rax", {0x3e, 0xff, 0xe0}, PMUSIM_JMP_INDIRECT, 0},
    {"inc eax", {0xff, 0xc0}, PMUSIM_PLAIN, 0},
    {"rep ret", {0xf3, 0xc3}, PMUSIM_RET, 0},
    {"iretq", {0x48, 0xcf}, PMUSIM_FAR, 0},
    {"vmrun", {0x0f, 0x01, 0xd8}, PMUSIM_FAR, 0},
    {"xchg [rax], eax", {0x87, 0x00}, PMUSIM_LOCKED, 0},
    {"xchg ebx, ecx", {0x87, 0xcb}, PMUSIM_PLAIN, 0},
    {"clflush [rax]", {0x0f, 0xae, 0x38}, PMUSIM_CLFLUSH, 0},
    {"invlpg [rsi]", {0x0f, 0x01, 0x3e}, PMUSIM_INVLPG, 0},
    {"swapgs", {0x0f, 0x01, 0xf8}, PMUSIM_PLAIN, 0},
    {"sfence", {0x0f, 0xae, 0xf8}, PMUSIM_PLAIN, 0},
    {"addps", {0x0f, 0x58, 0xc1}, PMUSIM_PLAIN, 4},
    {"mulpd", {0x66, 0x0f, 0x59, 0xc1}, PMUSIM_PLAIN, 2},
    {"divsd", {0xf2, 0x0f, 0x5e, 0xc1}, PMUSIM_PLAIN, 1},
    {"xorps", {0x0f, 0x57, 0xc1}, PMUSIM_PLAIN, 0},
    {"vaddps ymm", {0xc5, 0xfc, 0x58, 0xc1}, PMUSIM_PLAIN, 8},
    {"vfmadd231pd ymm", {0xc4, 0xe2, 0xfd, 0xb8, 0xc1}, PMUSIM_PLAIN, 8},
    {"vfmadd231ss", {0xc4, 0xe2, 0x79, 0xb9, 0xc1}, PMUSIM_PLAIN, 2},
};

static void classifies(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct decoded got = sim_decode(cases[i].bytes, true);

        if (got.kind != cases[i].kind || got.flops != cases[i].flops)
            fail_msg("%s: kind %d, %u flops", cases[i].text, got.kind, got.flops);
    }
}

static void finds_the_operand_of_clflush(void **state)
{
    static const struct {
        uint8_t bytes[DECODE_BUFFER_BYTES];
        struct memory_operand operand;
    } forms[] = {
        {{0x0f, 0xae, 0x3e}, {0, 6, DECODE_NO_REGISTER, 0}},
        {{0x0f, 0xae, 0x7d, 0xc0}, {-64, 5, DECODE_NO_REGISTER, 0}},
        {{0x0f, 0xae, 0x3c, 0x24}, {0, 4, DECODE_NO_REGISTER, 0}},
        {{0x0f, 0xae, 0x3d, 0x00, 0x01}, {256, DECODE_NEXT_IP, DECODE_NO_REGISTER, 0}},
        {{0x0f, 0xae, 0x3c, 0x45, 0x08}, {8, DECODE_NO_REGISTER, 0, 1}},
        {{0x43, 0x0f, 0xae, 0xbc, 0xe1, 0x00, 0x10}, {4096, 9, 12, 3}},
    };

    (void)state;
    for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
        struct memory_operand got = sim_decode_operand(forms[i].bytes);

        assert_memory_equal(&got, &forms[i].operand, sizeof(got));
    }
}

static void rex_is_an_instruction_outside_64_bit_code(void **state)
{
    static const uint8_t dec_eax_then_ret[DECODE_BUFFER_BYTES] = {0x48, 0xc3};

    (void)state;
    assert_int_equal(sim_decode(dec_eax_then_ret, false).kind, PMUSIM_PLAIN);
}

/* The sanitizers judge whether it stays inside the buffer. */
static void any_bytes_cost_a_cycle(void **state)
{
    enum {
        ROUNDS = 100000,
        PREFIX = 0x66
    };
    unsigned seed = 1;

    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint8_t bytes[DECODE_BUFFER_BYTES] = {0};
        unsigned prefixes = round % (DECODE_LONGEST_INSTRUCTION + 1);

        for (unsigned i = 0; i < DECODE_LONGEST_INSTRUCTION; i++)
            bytes[i] = i < prefixes ? PREFIX : rand_r(&seed);
        assert_true(sim_decode(bytes, rand_r(&seed) % 2).cycles >= 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classifies),
        cmocka_unit_test(finds_the_operand_of_clflush),
        cmocka_unit_test(rex_is_an_instruction_outside_64_bit_code),
        cmocka_unit_test(any_bytes_cost_a_cycle),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
