#include "rows_file.h"

#include "report/rows.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool is_replaceable(const char *path, const char *header)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    char first[128];
    FILE *file = fopen(path, "rb");
    bool ours = file && fgets(first, sizeof first, file) && strcmp(first, header) == 0;
    if (file)
        fclose(file);
    return ours;
}

bool rows_file_open(struct rows_file *rows, const char *path, struct error *error)
{
    const char *header = report_row_header(ROWS_CSV);
    if (!is_replaceable(path, header))
        return error_set(error, "%s: holds something other than output rows, so it is not replaced",
                         path);
    *rows = (struct rows_file){.path = path, .file = fopen(path, "wb")};
    if (!rows->file)
        return error_set(error, "%s: %s", path, strerror(errno));
    fputs(header, rows->file);
    return true;
}

void rows_file_add(struct rows_file *rows, const struct output_row *row)
{
    if (!rows->file)
        return;
    buffer_clear(&rows->line);
    report_row(&rows->line, ROWS_CSV, row);
    fputs(rows->line.data, rows->file);
}

bool rows_file_close(struct rows_file *rows, struct error *error)
{
    buffer_free(&rows->line);
    if (!rows->file)
        return true;
    bool failed = ferror(rows->file);
    failed |= fclose(rows->file) != 0;
    rows->file = NULL;
    return !failed || error_set(error, "%s: %s", rows->path, strerror(errno));
}
