/* Seeded properties of the CPUID-file and fault parsers. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftest/model/rig.h"
#include "sim/model/fault.h"
#include "sim/model/noise.h"

enum {
    CASES = 2000,
    TEXT_SIZE = 8192,
    MOST_BLOCKS = 3,
    LEAVES = 6
};

static struct sim_noise dice = {.random = 1};
static struct pmusim_error error;

static unsigned below(unsigned bound)
{
    return sim_random(&dice) % bound;
}

static const char *blanks(void)
{
    static const char *const choices[] = {"", " ", "   ", "\t"};
    return choices[below(COUNT_OF(choices))];
}

static size_t widen_to_utf16(char *text, size_t size)
{
    for (size_t i = size; i--;) {
        text[2 * i + 2] = text[i];
        text[2 * i + 3] = '\0';
    }
    text[0] = '\xff';
    text[1] = '\xfe';
    return 2 * size + 2;
}

/* Writes the values as some user might have saved them. Returns the size. */
static size_t render(char *text, uint32_t values[][LEAVES], unsigned blocks)
{
    const char *end = below(2) ? "\r\n" : "\n";
    unsigned encoding = below(3);
    FILE *out = fmemopen(text, TEXT_SIZE / 2 - 2, "w");

    fputs(encoding == 1 ? "\xef\xbb\xbf" : "", out);
    if (below(2))
        fprintf(out, "$ cpuid -r%sCPU of the lab machine:%s", end, end);
    for (unsigned block = 0; block < blocks; block++) {
        fprintf(out, "%sCPU %u:%s%s", blanks(), block, blanks(), end);
        for (unsigned leaf = 0; leaf < LEAVES; leaf++)
            fprintf(out, "%s0x%08x 0x00: eax=0x%x ebx=0x0 %secx=0x00 edx=0x%08x%s%s%s", blanks(),
                    leaf, values[block][leaf], blanks(), ~values[block][leaf],
                    below(4) ? blanks() : " # a note", end, below(4) ? "" : end);
        fprintf(out, "msr 0x345: 0x%" PRIx64 "%s", (uint64_t)values[block][0] << 32,
                block + 1 < blocks || below(2) ? end : "");
    }
    size_t size = ftell(out);
    fclose(out);

    for (size_t i = 0; i < size; i++)
        text[i] = (char)(below(2) ? toupper((unsigned char)text[i]) : text[i]);
    return encoding == 2 ? widen_to_utf16(text, size) : size;
}

static size_t random_file(char *text, uint32_t values[][LEAVES], unsigned blocks)
{
    for (unsigned block = 0; block < blocks; block++)
        for (unsigned leaf = 0; leaf < LEAVES; leaf++)
            values[block][leaf] = sim_random(&dice);
    return render(text, values, blocks);
}

static void a_file_means_the_same_however_it_was_saved(void **state)
{
    (void)state;
    for (unsigned i = 0; i < CASES; i++) {
        char text[TEXT_SIZE];
        uint32_t values[MOST_BLOCKS][LEAVES];
        unsigned blocks = 1 + below(MOST_BLOCKS);
        struct sim_cpuid_file file;

        if (!sim_parse_cpuid(&file, "f", text, random_file(text, values, blocks), &error))
            fail_msg("%s", error.text);
        assert_int_equal(file.block_count, blocks);
        for (unsigned block = 0; block < blocks; block++) {
            for (unsigned leaf = 0; leaf < LEAVES; leaf++) {
                struct sim_leaf want = {values[block][leaf], 0, 0, ~values[block][leaf]};
                assert_memory_equal(sim_find_leaf(&file.blocks[block], leaf, 0), &want,
                                    sizeof want);
            }
            assert_int_equal(*sim_find_msr(&file.blocks[block], 0x345) >> 32, values[block][0]);
        }
        sim_free_cpuid(&file);
    }
}

static void a_damaged_file_loads_or_is_refused_by_name(void **state)
{
    (void)state;
    unsigned refused = 0;
    for (unsigned i = 0; i < CASES; i++) {
        char text[TEXT_SIZE];
        uint32_t values[MOST_BLOCKS][LEAVES];
        size_t size = random_file(text, values, 2);
        for (unsigned damage = below(4); damage; damage--)
            text[below(size)] = (char)below(256);

        struct sim_cpuid_file file;
        if (sim_parse_cpuid(&file, "f", text, below(2) ? size : below(size), &error)) {
            assert_non_null(sim_find_leaf(&file.blocks[file.block_count - 1], 0, 0));
        } else {
            assert_memory_equal(error.text, "f: ", 3);
            refused++;
        }
        sim_free_cpuid(&file);
    }
    assert_in_range(refused, CASES / 2, CASES - 1);
}

static void a_malformed_file_is_named_with_its_line(void **state)
{
    (void)state;
#define LEAF(n) "0x" #n " 0x0: eax=0x1 ebx=0x2 ecx=0x3 edx=0x4\n"
    static const char *const cases[][2] = {
        {"", "no CPUID leaves"},
        {"CPU 0:\n   vendor_id = \"AuthenticAMD\"\n", "line 2: expected"},
        {LEAF(0) "\n0x1 0x0: eax=0x1 ebx=0x2\n", "line 3: expected"},
        {LEAF(0) LEAF(100000000), "line 2: expected"},
        {LEAF(0) "msr 0x345 0x1\n", "line 2: expected `msr"},
        {LEAF(0) "0x0 0x0: eax=0x9 ebx=0x2 ecx=0x3 edx=0x4", "line 2: this leaf already"},
        {LEAF(1), "no leaf 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sim_cpuid_file file;
        assert_false(sim_parse_cpuid(&file, "f", cases[i][0], strlen(cases[i][0]), &error));
        if (!strstr(error.text, cases[i][1]))
            fail_msg("case %zu: %s", i, error.text);
    }
}

static void an_endless_file_is_refused(void **state)
{
    (void)state;
    struct sim_cpuid_file file;
    assert_false(sim_load_cpuid(&file, "/dev/zero", &error));
    assert_non_null(strstr(error.text, "at most 64 MiB"));
}

static void a_fault_means_the_same_in_any_base_case_and_spacing(void **state)
{
    (void)state;
    for (unsigned i = 0; i < CASES; i++) {
        uint32_t address = sim_random(&dice);
        uint64_t mask = sim_random(&dice) | 1;
        unsigned cpu = below(100);
        char text[TEXT_SIZE];
        if (below(2))
            sprintf(text, "%sDeaf%s:0X%X:%s%" PRIu64 "@%u;", blanks(), blanks(), address, blanks(),
                    mask, cpu);
        else
            sprintf(text, ";deaf:0%o%s:0x%" PRIx64 "%s@%u", address, blanks(), mask, blanks(), cpu);

        struct sim_faults faults = {0};
        assert_true(sim_parse_faults(&faults, text, &error));
        assert_int_equal(faults.count, 1);
        assert_int_equal(faults.list->kind, SIM_DEAF);
        assert_int_equal(faults.list->address, address);
        assert_int_equal(faults.list->operand, mask);
        assert_int_equal(faults.list->cpu, cpu);
        free(faults.list);
    }
}

static void any_jumble_of_fault_words_makes_a_machine_or_a_message(void **state)
{
    (void)state;
    static const char *const words[] = {
        "stuck1:", "gp:", "alias:", "cpuid:", "reset:", "0x834", "0x851", "0xc0010200",   "eax",
        ":",       ":",   "@",      ";",      ".",      "0",     "-",     "amd-late-pmi", " "};
    unsigned accepted = 0;
    for (unsigned i = 0; i < CASES; i++) {
        char text[TEXT_SIZE] = "";
        size_t length = 0;
        for (unsigned count = 1 + below(below(8) ? 6 : 60); count; count--)
            length += sprintf(text + length, "%s", words[below(COUNT_OF(words))]);
        if (rig_try((struct pmusim_config){.cpuid_path = "bulldozer", .faults = text}))
            accepted++;
        else
            assert_non_null(strstr(rig_error.text, "fault '"));
    }
    assert_in_range(accepted, 1, CASES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_means_the_same_however_it_was_saved),
        cmocka_unit_test(a_damaged_file_loads_or_is_refused_by_name),
        cmocka_unit_test(a_malformed_file_is_named_with_its_line),
        cmocka_unit_test(an_endless_file_is_refused),
        cmocka_unit_test(a_fault_means_the_same_in_any_base_case_and_spacing),
        cmocka_unit_test(any_jumble_of_fault_words_makes_a_machine_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
