// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

#include "keelson/runtime/diff.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/random_object.h"
#include "support/check.h"

namespace keelson::test {

// A random object comes back from each format equal, and then encodes to the same bytes.
inline void CheckRoundTrip(const Kind& kind, std::uint64_t seed) {
  const Object original = RandomObject(kind, seed);
  for (const Format format : {Format::kJson, Format::kYaml, Format::kProtobuf}) {
    if (format == Format::kProtobuf && kind.prototype == nullptr) continue;
    INFO(kind.gvk.ToString() << ", seed " << seed << ", " << MediaType(format));
    const std::string bytes = Ok(Encode(original, format));
    DecodeReport report;
    const Object decoded = Ok(Decode(bytes, format, kind, &report));
    if (!Equal(original, decoded)) FAIL("changed:\n" << ToString(Diff(original, decoded)));
    REQUIRE(Ok(Encode(decoded, format)) == bytes);
    REQUIRE(report.unknown_fields.size() + report.duplicate_fields.size() == 0);
    REQUIRE(DetectFormat(bytes) == format);
    if (format != Format::kYaml) REQUIRE(Ok(PeekKind(bytes, format)) == kind.gvk);
  }
}

}  // namespace keelson::test
