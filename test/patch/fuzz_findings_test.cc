// SPDX-License-Identifier: Apache-2.0
//
// Inputs by which test/fuzz has shown a fault, with the right result for each.
#include <cstdint>
#include <string>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/time.h"
#include "keelson/patch/apply.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/object.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("a time that RFC 3339 cannot write becomes the nearest that it can") {
  const auto [seconds, text] = GENERATE(table<std::int64_t, std::string>({
      {324'355'000'000, "9999-12-31T23:59:59Z"},
      {INT64_MAX, "9999-12-31T23:59:59Z"},
      {INT64_MIN, "0000-01-01T00:00:00Z"},
  }));
  core::v1::Pod pod;
  pod.mutable_status()->mutable_start_time()->set_seconds(seconds);
  for (const Format format : {Format::kJson, Format::kProtobuf}) {
    const Object read =
        Ok(Decode(Ok(Encode(Object(pod), format)), format, KindOf<core::v1::Pod>()));
    CHECK(ToValue(read)["status"]["startTime"] == Value(text));
  }
}

TEST_CASE("so does a time that its offset takes out of those years") {
  CHECK(FormatRfc3339(Ok(ParseRfc3339("0000-01-01T00:00:00+02:00"))) == "0000-01-01T00:00:00Z");
  CHECK(FormatRfc3339Micro(Ok(ParseRfc3339Micro("9999-12-31T23:59:59.000000-07:00"))) ==
        "9999-12-31T23:59:59.999999Z");
}

TEST_CASE("an applied item whose key is null is the item with that key's default") {
  const Value configuration = Ok(ParseYaml(R"(
      {apiVersion: v1, kind: Pod, metadata: {name: a},
       spec: {containers: [{name: c, ports: [{containerPort: 80, protocol: null}]}]}})"));
  const Kind& pods = KindOf<core::v1::Pod>();
  const Object first = Ok(ServerSideApply(pods, nullptr, configuration, {.name = "m"}));
  const Object second = Ok(ServerSideApply(pods, &first, configuration, {.name = "m"}));
  CHECK(second.As<core::v1::Pod>().spec().containers(0).ports_size() == 1);
}

}  // namespace
}  // namespace keelson::test
