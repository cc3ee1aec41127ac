// SPDX-License-Identifier: Apache-2.0
//
// The rules of a job that span files, or that a CronJob shares. `old` is null for a creation.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "keelson/api/batch/v1/types.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

void ValidateJobStatus(const batch::v1::Job& job, const batch::v1::Job* old, const Field& root);
// All but the selector, which a CronJob's template lacks.
void ValidateJobSpec(const batch::v1::JobSpec& spec, const batch::v1::JobSpec* old,
                     const Field& field);

// Invalid, with no value shown.
void RefuseWhole(std::string_view detail, const Field& field);

bool IsIndexed(const batch::v1::JobSpec& spec);
// Whether so many indexes run at once that their list may outgrow the status; and the warning.
bool HasUnwieldyIndexes(const batch::v1::JobSpec& spec);
inline constexpr std::string_view kUnwieldyIndexes =
    "In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than "
    "10^4, the completed indexes may outgrow the status";
// Whether the job has a condition of that type which is true.
bool HasCondition(const batch::v1::JobStatus& status, std::string_view type);

// Completion indexes, from `first` to `last` inclusive.
struct IndexRange {
  std::int64_t first;
  std::int64_t last;
};
// Reads "1,3-5". Nothing, and an error at `field`, unless they rise and stay below `completions`.
std::optional<std::vector<IndexRange>> ParseIndexes(std::string_view text, std::int32_t completions,
                                                    const Field& field);

}  // namespace keelson::resources
