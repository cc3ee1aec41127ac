// SPDX-License-Identifier: Apache-2.0
#include <cstdint>
#include <string>
#include <vector>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/latest.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "support/check.h"

namespace keelson::test {
namespace {

absl::StatusOr<Object> DecodeResource(const std::string& resource, const std::string& text) {
  return latest::codec().DecodeAs(text, Ok(latest::mapper().Resolve(resource)).gvk);
}

TEST_CASE("what is sent comes back from storage as Kubernetes would write it") {
  const auto [resource, sent, written] = GENERATE(table<std::string, std::string, std::string>({
      {"rc", "spec: {replicas: 0}", R"("spec":{"replicas":0})"},
      {"rc", "spec: {replicas: null}", R"("spec":{})"},
      {"pod", "spec: {automountServiceAccountToken: false, volumes: [{name: v, emptyDir: {}}]}",
       R"({"volumes":[{"name":"v","emptyDir":{}}],"containers":null,"automountServiceAccountToken":false})"},
      {"pod", "spec: {volumes: [{configMap: {name: c, defaultMode: 0644}}]}",
       R"({"name":"","configMap":{"name":"c","defaultMode":420}})"},
      {"ds", "{}",
       R"({"currentNumberScheduled":0,"numberMisscheduled":0,"desiredNumberScheduled":0,"numberReady":0})"},
      {"endpointslices", "endpoints: []", R"("endpoints":null,"ports":null})"},
      {"events.events.k8s.io", "eventTime: null", R"("eventTime":null)"},
      {"events.events.k8s.io", "{}", R"("deprecatedFirstTimestamp":null)"},
      {"svc", "spec: {ports: [{targetPort: 8080}, {targetPort: '8080'}, {}]}",
       R"([{"port":0,"targetPort":8080},{"port":0,"targetPort":"8080"},{"port":0,"targetPort":0}])"},
      {"secret", R"({"data":{"a":"YW\nJj","b":""}})", R"("data":{"a":"YWJj","b":""})"},
      {"cm", "data: {<<: &b {on: a}, 80: b}", R"("data":{"80":"b","true":"a"})"},
      {"sts", "spec: {volumeClaimTemplates: [{kind: PersistentVolumeClaim, apiVersion: v1}]}",
       R"("volumeClaimTemplates":[{"metadata":{},"spec":{"resources":{}},"status":{}}])"},
      {"crd",
       "spec: {versions: [{schema: {openAPIV3Schema: {default: [1], items: [{}], "
       "additionalProperties: {items: {}, additionalProperties: false}}}}]}",
       R"({"default":[1],"items":[{}],"additionalProperties":{"items":{},"additionalProperties":false}})"},
  }));
  const std::string stored = Ok(Encode(Ok(DecodeResource(resource, sent)), Format::kProtobuf));
  const std::string json = Ok(Encode(Ok(latest::codec().Decode(stored)), Format::kJson));
  INFO(json);
  CHECK(json.find(written) != std::string::npos);
}

TEST_CASE("a value of the wrong type is refused, never converted") {
  const auto [resource, sent, message] = GENERATE(table<std::string, std::string, std::string>({
      {"svc", "spec: {ports: [{targetPort: 80.5}]}",
       "spec.ports[0].targetPort: cannot unmarshal number 80.5 into int32"},
      {"svc", "spec: {ports: [{targetPort: 4294967376}]}",
       "spec.ports[0].targetPort: cannot unmarshal number 4294967376 into int32"},
      {"cm", "data: {k: y}", "data.k: cannot unmarshal bool into string"},
      {"pod", "spec: {volumes: [{emptyDir: 1}]}",
       "spec.volumes[0].emptyDir: cannot unmarshal number into EmptyDirVolumeSource"},
  }));
  const absl::Status status = DecodeResource(resource, sent).status();
  CHECK(IsBadRequest(status));
  CHECK(std::string(status.message()) == message);
}

TEST_CASE("a manifest reads the same however it was saved") {
  const std::string unix_text =
      "# note\n--- # one\napiVersion: v1\nkind: ConfigMap\ndata:\n  k: |\n    a\n    ---\n---\n"
      "# nothing\n---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Pod}]}\n---\n";
  std::string windows = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char c : unix_text) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& text : {unix_text, windows, utf16}) {
    const std::vector<Object> objects = Ok(latest::codec().DecodeManifest(text));
    REQUIRE(objects.size() == 2);
    CHECK(objects[0].As<core::v1::ConfigMap>().data().at("k") == "a\n---\n");
    CHECK(objects[1].gvk().kind == "Pod");
  }
}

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

}  // namespace
}  // namespace keelson::test
