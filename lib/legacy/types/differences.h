// SPDX-License-Identifier: Apache-2.0
//
// How the historical versions differ from v1. Fields of the same name need no mention.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "keelson/runtime/field_converter.h"
#include "keelson/runtime/scheme.h"

namespace keelson::legacy {

using Differences = FieldConverter::Builder;
using Site = FieldConverter::Site;

// Which version the flat messages stand for. What is added for v1beta3 is the same under both.
enum class FlatVersion { kV1beta1, kV1beta2 };

void AddMetadataDifferences(Differences& differences);
void AddPodDifferences(Differences& differences, FlatVersion version);
void AddContainerDifferences(Differences& differences, FlatVersion version);
void AddServiceDifferences(Differences& differences);
void AddEndpointsDifferences(Differences& differences);
void AddNodeDifferences(Differences& differences, FlatVersion version);
// Binding, Event, Namespace and Status.
void AddRecordDifferences(Differences& differences);

// The defaults that the .proto files cannot declare.
void AddHistoricalDefaults(Scheme::Builder& builder, const Kind& kind);
std::string HistoricalPullPolicy(std::string_view image);

// One value of an enumeration.
struct Spelling {
  std::string_view flat;
  std::string_view v1;
};

inline constexpr Spelling kConditionStatuses[] = {{"Full", "True"}, {"None", "False"}};
inline constexpr Spelling kPodPhases[] = {
    {"", ""},
    {"Waiting", "Pending"},
    {"Running", "Running"},
    {"Succeeded", "Succeeded"},
    {"Terminated", "Failed"},
    {"Unknown", "Unknown"},
};

// A value that is not listed passes through.
inline std::string SpellInV1(std::span<const Spelling> spellings, std::string_view flat) {
  for (const Spelling& spelling : spellings) {
    if (spelling.flat == flat) return std::string(spelling.v1);
  }
  return std::string(flat);
}
inline std::string SpellFlat(std::span<const Spelling> spellings, std::string_view v1) {
  for (const Spelling& spelling : spellings) {
    if (spelling.v1 == v1) return std::string(spelling.flat);
  }
  return std::string(v1);
}

// The `status` of a flat condition, both ways.
template <typename Flat, typename V1>
void AddConditionDifferences(Differences& differences) {
  differences.Add<Flat, V1>({{"kind", "type"}});
  differences.AddHook<Flat, V1>({"status"}, [](const Flat& from, V1& to, const Site&) {
    to.set_status(SpellInV1(kConditionStatuses, from.status()));
  });
  differences.AddHook<V1, Flat>({"status"}, [](const V1& from, Flat& to, const Site&) {
    to.set_status(SpellFlat(kConditionStatuses, from.status()));
  });
}

}  // namespace keelson::legacy
