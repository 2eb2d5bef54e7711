/*
 * stats=FILE. When the serial port ends a line that marks a step of the report, writes that line,
 * a tab, and the number of instructions that each CPU has executed since the machine was reset.
 * Each round of a REP counts, since this is a measure of work.
 */
#include "sim/qemu/glue.h"

enum {
    LONGEST_LINE = 200
};

FILE *sim_stats_file;

static bool marks_a_step(const char *line)
{
    return g_str_has_prefix(line, "# run ") || g_str_has_prefix(line, "# verdict") ||
           g_str_has_suffix(line, "TAP version 13");
}

static void write_totals(const char *line)
{
    fputs(line, sim_stats_file);
    for (unsigned i = 0; i < sim_cpu_count; i++)
        fprintf(sim_stats_file, "%c%" PRIu64, i ? ' ' : '\t',
                qatomic_read(&sim_cpus[i].env->ENV_EXECUTED));
    fputc('\n', sim_stats_file);
    fflush(sim_stats_file);
}

/* Called under the I/O thread lock. */
void pmusim_hook_serial(uint8_t byte)
{
    static char line[LONGEST_LINE + 1];
    static size_t length;

    if (!sim_stats_file)
        return;
    if (byte == '\n') {
        line[length] = '\0';
        length = 0;
        if (marks_a_step(line))
            write_totals(line);
    } else if (g_ascii_isprint(byte) && length < LONGEST_LINE) {
        line[length++] = byte;
    }
}
