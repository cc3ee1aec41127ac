// SPDX-License-Identifier: Apache-2.0
//
// keelson-parts-bench POD_FILE [Google Benchmark's flags]
//
// Times the codecs, selectors, patches and apply on one Pod, defaulted and with its managedFields,
// as a server stores it.
#include <cstdio>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "benchmark/benchmark.h"
#include "google/protobuf/util/json_util.h"
#include "keelson/api/scheme.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/selector.h"
#include "keelson/patch/apply.h"
#include "keelson/patch/patch.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace {

// `step` says whether it did its work.
void Measure(const std::string& name, const std::function<bool()>& step) {
  benchmark::RegisterBenchmark(name.c_str(), [step](benchmark::State& state) {
    while (state.KeepRunning()) {
      if (!step()) state.SkipWithError("the step failed");
    }
  });
}

void MeasureCodecs(const Kind& kind, const Object& pod) {
  Measure("encode/protobuf's JSON printer", [pod] {
    std::string json;
    return google::protobuf::util::MessageToJsonString(*pod.message(), &json).ok();
  });
  for (const auto& named : {std::pair("JSON", Format::kJson), std::pair("YAML", Format::kYaml),
                            std::pair("protobuf", Format::kProtobuf)}) {
    const Format format = named.second;
    Measure(std::string("encode/") + named.first, [=] { return Encode(pod, format).ok(); });
    Measure(std::string("decode/") + named.first,
            [=, bytes = Encode(pod, format).value()] { return Decode(bytes, format, kind).ok(); });
  }
}

void MeasureSelectors(const Object& pod) {
  const auto labels = "app=web,tier in (frontend,edge),release!=canary,!retired";
  Measure("labels/parse", [=] { return LabelSelector::Parse(labels).ok(); });
  Measure("labels/match", [pod, selector = LabelSelector::Parse(labels).value()] {
    return selector.Matches(pod.metadata().labels());
  });
  const auto fields = "spec.nodeName=node-1,status.phase!=Failed";
  Measure("fields/parse", [=] { return FieldSelector::Parse(fields).ok(); });
  Measure("fields/match", [selector = FieldSelector::Parse(fields).value()] {
    return selector.Matches([](std::string_view /*field*/) { return "node-1"; });
  });
}

void MeasureWrites(const Kind& kind, const Object& pod) {
  const auto patch = [&](const std::string& name, PatchType type, std::string_view text) {
    Measure("patch/" + name,
            [=, change = ParseJson(text).value()] { return Patch(pod, type, change).ok(); });
  };
  patch("JSON", PatchType::kJson, R"([{"op":"add","path":"/metadata/labels/turn","value":"1"}])");
  patch("merge", PatchType::kMerge, R"({"metadata":{"labels":{"turn":"1"}}})");
  patch("strategic", PatchType::kStrategic,
        R"({"spec":{"containers":[{"name":"app","image":"web:2"}]}})");

  Object bare = pod;
  bare.mutable_metadata()->clear_managed_fields();
  Measure("apply/whole pod", [=, configuration = ToValue(bare)] {
    return ServerSideApply(kind, &pod, configuration, {.name = "other"}).ok();
  });
  const Value label =
      ParseJson(R"({"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"turn":"1"}}})").value();
  Measure("apply/one label",
          [=] { return ServerSideApply(kind, &pod, label, {.name = "other"}).ok(); });
}

absl::Status MeasureParts(const std::string& path) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) return absl::NotFoundError("cannot read " + path);
  const Scheme& scheme = BuiltinScheme();
  const Kind& kind = *scheme.Find({"", "v1", "Pod"});
  KEELSON_ASSIGN_OR_RETURN(Object pod, Decode(text.str(), Format::kJson, kind));
  scheme.Default(pod);
  RecordUpdate(kind, nullptr, pod, {.name = "creator"});
  MeasureCodecs(kind, pod);
  MeasureSelectors(pod);
  MeasureWrites(kind, pod);
  benchmark::RunSpecifiedBenchmarks();
  return absl::OkStatus();
}

}  // namespace
}  // namespace keelson

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const absl::Status status = argc == 2 ? keelson::MeasureParts(argv[1])
                                        : absl::InvalidArgumentError("name one file with a Pod");
  if (!status.ok()) std::fprintf(stderr, "error: %s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
