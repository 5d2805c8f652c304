/* An output that is also an input would feed the daemon its own rows without end. */
#include "output/output.h"

#include "base/memory.h"
#include "system/disk.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

/* Whether the pattern finds this file or folder, under whatever name. */
static bool finds(const char *pattern, const char *path)
{
    struct stat wanted, status;
    glob_t found;
    if (stat(path, &wanted) != 0)
        return fnmatch(pattern, path, FNM_PATHNAME) == 0;
    if (glob(pattern, GLOB_NOSORT | GLOB_NOCHECK, NULL, &found) != 0)
        return false;
    bool same = false;
    for (size_t i = 0; i < found.gl_pathc && !same; i++)
        same = stat(found.gl_pathv[i], &status) == 0 && status.st_dev == wanted.st_dev &&
               status.st_ino == wanted.st_ino;
    globfree(&found);
    return same;
}

/* The output may not exist yet, and neither may its rotated form. */
static bool leads_back(const char *pattern, const char *output)
{
    char *folders = disk_folder_of(pattern), *folder = disk_folder_of(output);
    char *rotated = memory_format("%s.1", disk_name_of(output));
    bool named = !fnmatch(disk_name_of(pattern), disk_name_of(output), FNM_PERIOD) ||
                 !fnmatch(disk_name_of(pattern), rotated, FNM_PERIOD);
    bool found = (named && finds(folders, folder)) || finds(pattern, output);
    free(rotated);
    free(folder);
    free(folders);
    return found;
}

static bool check_output(const struct config *config, size_t index, struct error *error)
{
    const struct output_config *output = &config->outputs[index];
    const size_t longest = sizeof(struct sockaddr_un){0}.sun_path - 1;
    if (output->socket && strlen(output->path) > longest)
        return error_set(error, "a socket's path has at most %zu bytes", longest);
    if (leads_back(config->control, output->path))
        return error_set(error, "this is the control socket");
    for (size_t i = 0; i < index; i++)
        if (finds(config->outputs[i].path, output->path))
            return error_set(error, "it is listed twice");
    for (size_t i = 0; i < config->input_count; i++)
        if (config->inputs[i].kind != INPUT_MQTT &&
            leads_back(config->inputs[i].path, output->path))
            return error_set(error,
                             "the input %s would read it back; give it another folder or name",
                             config->inputs[i].path);
    return true;
}

bool outputs_check(const struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->output_count; i++)
        if (!check_output(config, i, error))
            return error_prefix(error, "output %s", config->outputs[i].path);
    return true;
}
