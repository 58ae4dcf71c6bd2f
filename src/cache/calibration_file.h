/* Calibrations on disk, in CACHE.calibration. Trouble with that file never stops anything. */
#ifndef KPICK_CACHE_CALIBRATION_FILE_H
#define KPICK_CACHE_CALIBRATION_FILE_H

#include <kpick/measure.h>

#include "support/json.h"
#include "support/log.h"

typedef void calibration_taker(const char *identity, const kpick_calibration *found, void *user);

/* Gives each sound entry to `take`. Without the file, this costs one system call. */
void calibration_file_load(const char *cache_path, calibration_taker *take, void *user);

/* In place of any entry for that identity. A failure is a warning. */
void calibration_file_store(const char *cache_path, const char *identity,
                            const kpick_calibration *made, const logger *log);

/* The file's entry, which `kpick calibrate --json` prints too. NULL for lack of memory. */
json_t *calibration_json(const char *identity, const kpick_calibration *made);

/* "absent", "works" or "untested". */
const char *stall_evidence_name(uint32_t evidence);

#endif
