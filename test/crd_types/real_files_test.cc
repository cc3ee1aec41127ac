// SPDX-License-Identifier: Apache-2.0
//
// Other projects' CRDs and samples: $KEELSON_PUBLIC_DATA/real-files/PROJECT/{install,samples}/.
// Their C++ would take minutes to compile, so the messages here are dynamic ones.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <random>

#include "crd_types/tool.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/client/api.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/type_check.h"
#include "keelson/testing/env.h"

namespace keelson::test {
namespace {

using KindsByName = std::map<std::string, Kind>;  // By "group/version Kind".

struct Tally {
  int crds = 0;
  int versions = 0;
  int samples = 0;
  int updated = 0;
};

std::vector<std::string> EntriesOf(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    paths.push_back(entry.path().string());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

// Some samples are templates, and no YAML.
std::vector<Value> DocumentsIn(const std::string& folder) {
  std::vector<Value> all;
  for (const std::string& file : EntriesOf(folder)) {
    for (Value& document : ParseYamlDocuments(TextOfFile(file)).value_or(Value::Array())) {
      all.push_back(std::move(document));
    }
  }
  return all;
}

const google::protobuf::FileDescriptor& DescribeProject(const std::string& project) {
  const TempDir folder;
  const Outcome generated = GenerateTypes(folder, EntriesOf(project + "/install"));
  INFO(generated.output);
  REQUIRE(generated.ok);
  const Outcome compiled = RunProgram({FromCtest("KEELSON_PROTOC"), "-I", folder.path(), "-I",
                                       FromCtest("KEELSON_SOURCE") + "/include", "-o",
                                       folder / "set", "types.crds.proto"});
  REQUIRE(compiled.output == "");
  google::protobuf::FileDescriptorSet set;
  REQUIRE(set.ParseFromString(TextOfFile(folder / "set")));
  // The codecs remember a descriptor for as long as the process lives.
  static auto* const kPools = new std::vector<google::protobuf::DescriptorPool*>;
  kPools->push_back(
      new google::protobuf::DescriptorPool(google::protobuf::DescriptorPool::generated_pool()));
  const google::protobuf::FileDescriptor* file = kPools->back()->BuildFile(set.file(0));
  REQUIRE(file != nullptr);
  return *file;
}

KindsByName KindsIn(const google::protobuf::FileDescriptor& file,
                    google::protobuf::DynamicMessageFactory& factory) {
  KindsByName kinds;
  for (int i = 0; i < file.message_type_count(); ++i) {
    Kind kind = KindOf(*file.message_type(i));
    if (kind.plural.empty()) continue;
    REQUIRE_OK(CheckType(*file.message_type(i)));
    kind.prototype = factory.GetPrototype(file.message_type(i));
    kinds[kind.gvk.api_version() + " " + kind.gvk.kind] = kind;
  }
  return kinds;
}

// Makes JSON of a schema's shape, with the values that a typed message loses most easily.
class ShapeFiller {
 public:
  explicit ShapeFiller(std::uint64_t seed) : engine_(seed) {}

  Value Fill(const Value& schema) {
    const std::string& type = schema["type"].as_string();
    if (schema["x-kubernetes-int-or-string"].as_bool()) {
      return Pick({0, 8589934592, "0.50", "1024Mi", "1e3"});
    }
    if (type == "object") return FillObject(schema);
    if (type == "array") {
      Value::Array items(engine_() % 3);
      for (Value& item : items) item = Fill(schema["items"]);
      return items;
    }
    if (schema["format"] == Value("date-time")) {
      return Pick({"1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "2030-01-02T03:04:05.60-07:00"});
    }
    if (type == "string") return Pick({"", "a", "null", "é\n\""});
    if (type == "boolean") return Pick({false, true});
    if (type == "integer") return Pick({0, -1, INT64_MAX, INT64_MIN});
    if (type == "number") return Pick({0, 0.1, INT64_MAX});
    return Pick({nullptr, 0, "", Value::Array(), Value::Map{{"a", nullptr}, {"b", INT64_MAX}}});
  }

 private:
  Value Pick(const Value::Array& choices) { return choices[engine_() % choices.size()]; }

  Value FillObject(const Value& schema) {
    Value::Map object;
    const Value::Array& required = schema["required"].as_array();
    for (const auto& [name, property] : schema["properties"].as_map()) {
      if (engine_() % 3 > 0 || std::count(required.begin(), required.end(), Value(name)) > 0) {
        object[name] = Fill(property);
      }
    }
    // The member of a map, or else one that a newer CRD has added.
    if (engine_() % 2 == 0) object["addedLater"] = Fill(schema["additionalProperties"]);
    return object;
  }

  std::mt19937_64 engine_;
};

// A server gives metadata a form of its own, so that is left out.
void CheckSurvivesCodec(Value given, const Kind& kind) {
  given.mutable_map().Erase("metadata");
  given.Ensure("apiVersion") = kind.gvk.api_version();
  given.Ensure("kind") = kind.gvk.kind;
  const Object read = Ok(Decode(ToJson(given), Format::kJson, kind));
  CHECK(ToString(Diff(given, Ok(ParseJson(Ok(Encode(read, Format::kJson)))))) == "");
  CHECK(ToString(Diff(given, ValueAsSet(read))) == "");
}

void InstallAndTryCrd(const testing::Env& env, Value crd, const KindsByName& kinds, Tally& tally) {
  crd.Ensure("spec").mutable_map().Erase("conversion");
  env.Apply(ToJson(crd));
  ++tally.crds;
  const Value& spec = crd["spec"];
  for (const Value& version : spec["versions"].as_array()) {
    if (!version["served"].as_bool()) continue;
    const std::string name = spec["group"].as_string() + "/" + version["name"].as_string() + " " +
                             spec["names"]["kind"].as_string();
    ++tally.versions;
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      CAPTURE(name, seed);
      CheckSurvivesCodec(ShapeFiller(seed).Fill(version["schema"]["openAPIV3Schema"]),
                         kinds.at(name));
    }
  }
}

// False if the server refuses the sample itself.
bool CheckSurvivesUpdate(const testing::Env& env, Value sample, const Kind& kind) {
  const Context ctx = env.context();
  const Api<Unstructured> raw(env.client(), kind, "default");
  sample.Ensure("metadata") = Value::Map{{"name", "sample"}};
  const absl::StatusOr<Unstructured> stored =
      raw.Create(ctx, Ok(FromValue(sample, raw.untyped().kind())).As<Unstructured>());
  if (!stored.ok()) {
    CHECK(IsInvalid(stored.status()));
    std::printf("refused as it is: %.200s\n", MessageOf(stored).c_str());
    return false;
  }
  CheckSurvivesCodec(sample, kind);
  const ObjectApi typed(env.client(), kind, "default");
  Object object = Ok(typed.Get(ctx, "sample"));
  (*object.mutable_metadata()->mutable_labels())["edited"] = "yes";
  REQUIRE_OK(typed.Update(ctx, object));

  const Unstructured updated = Ok(raw.Get(ctx, "sample"));
  CHECK(updated.metadata().labels().contains("edited"));
  CHECK(ToString(Diff(stored->content(), updated.content())) == "");
  REQUIRE_OK(raw.Delete(ctx, "sample"));
  return true;
}

Tally TryProject(const std::string& project) {
  google::protobuf::DynamicMessageFactory factory;
  factory.SetDelegateToGeneratedFactory(true);
  const KindsByName kinds = KindsIn(DescribeProject(project), factory);
  const testing::Env env({.controllers = false, .timeout = absl::Minutes(5)});
  Tally tally;
  for (const Value& document : DocumentsIn(project + "/install")) {
    if (document["kind"] != Value("CustomResourceDefinition")) continue;
    InstallAndTryCrd(env, document, kinds, tally);
  }
  for (const Value& sample : DocumentsIn(project + "/samples")) {
    const auto kind =
        kinds.find(sample["apiVersion"].as_string() + " " + sample["kind"].as_string());
    if (kind == kinds.end()) continue;
    CAPTURE(kind->first, sample["metadata"]);
    ++tally.samples;
    if (CheckSurvivesUpdate(env, sample, kind->second)) ++tally.updated;
  }
  return tally;
}

TEST_CASE("real projects' objects survive a typed read and update", "[real-files]") {
  const char* data = std::getenv("KEELSON_PUBLIC_DATA");
  const std::string folder = std::string(data != nullptr ? data : "") + "/real-files";
  if (data == nullptr || !std::filesystem::is_directory(folder)) {
    SKIP_TEST("KEELSON_PUBLIC_DATA has no real-files");
  }
  int updated = 0;
  for (const std::string& project : EntriesOf(folder)) {
    if (!std::filesystem::is_directory(project)) continue;
    CAPTURE(project);
    const Tally tally = TryProject(project);
    std::printf("%s: %d CRDs, %d versions, %d samples, %d of them accepted and updated\n",
                project.c_str(), tally.crds, tally.versions, tally.samples, tally.updated);
    CHECK(tally.updated * 2 > tally.samples);
    updated += tally.updated;
  }
  CHECK(updated > 0);
}

}  // namespace
}  // namespace keelson::test
