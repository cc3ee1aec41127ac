// SPDX-License-Identifier: Apache-2.0
#include "crd_types/definitions.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "crd_types/structural.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"

namespace keelson::crd_types {
namespace {

constexpr std::string_view kCrdKind = "CustomResourceDefinition";
constexpr std::string_view kCrdVersion = "apiextensions.k8s.io/v1";

struct Definition {
  std::string place;  // Its file and its name.
  Value object;
};

absl::Status At(std::string_view place, const absl::Status& error) {
  return error.ok() ? error : FaultAt(place, ToStd(error.message()));
}

// As for kubectl, a list stands for its items, which need not repeat its kind.
void AddDefinitions(const std::string& file, Value document, std::vector<Definition>& found) {
  const std::string kind = document["kind"].as_string();
  if (kind == kCrdKind) {
    found.push_back({Cat(file, ": CRD ", Quote(document["metadata"]["name"].as_string())),
                     std::move(document)});
  } else if (kind.ends_with("List")) {
    for (Value item : document["items"].as_array()) {
      if (kind == Cat(kCrdKind, "List") && item["kind"].is_null()) {
        item.Ensure("kind") = kCrdKind;
        item.Ensure("apiVersion") = document["apiVersion"];
      }
      AddDefinitions(file, std::move(item), found);
    }
  }
}

absl::StatusOr<std::vector<Definition>> ReadDefinitions(const std::vector<std::string>& files,
                                                        std::ostream& notes) {
  std::vector<Definition> found;
  std::vector<std::string> without;
  for (const std::string& file : files) {
    KEELSON_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    absl::StatusOr<std::vector<Value>> documents = ParseJsonDocuments(text);
    if (!documents.ok()) documents = ParseYamlDocuments(text);
    KEELSON_RETURN_IF_ERROR(At(file, documents.status()));
    const std::size_t before = found.size();
    for (Value& document : *documents) AddDefinitions(file, std::move(document), found);
    if (found.size() == before) without.push_back(file);
  }
  if (found.empty()) return FaultAt(absl::StrJoin(files, ", "), Cat("there is no ", kCrdKind));
  for (const std::string& file : without)
    notes << "note: " << file << " has no " << kCrdKind << "\n";
  return found;
}

absl::Status CheckWord(const Value& word, std::string_view path) {
  return word.as_string().empty() ? FaultAt(path, "a string is required") : absl::OkStatus();
}

absl::Status CheckOutline(const Value& crd) {
  if (crd["apiVersion"].as_string() != kCrdVersion) {
    return FaultAt("apiVersion", Cat(ToJson(crd["apiVersion"]), " is not supported; take the ",
                                     kCrdVersion, " form of this CRD"));
  }
  const Value& spec = crd["spec"];
  KEELSON_RETURN_IF_ERROR(CheckWord(spec["group"], "spec.group"));
  KEELSON_RETURN_IF_ERROR(CheckWord(spec["names"]["kind"], "spec.names.kind"));
  KEELSON_RETURN_IF_ERROR(CheckWord(spec["names"]["plural"], "spec.names.plural"));
  if (spec["scope"] != Value("Namespaced") && spec["scope"] != Value("Cluster")) {
    return FaultAt("spec.scope", "must be Namespaced or Cluster");
  }
  if (spec["versions"].as_array().empty()) {
    return FaultAt("spec.versions", "a list of at least one version is required");
  }
  return absl::OkStatus();
}

class KindCollector {
 public:
  explicit KindCollector(const Choice& choice) : choice_(choice) {}

  absl::Status Add(const Definition& crd) {
    const Value& spec = crd.object["spec"];
    const std::string& kind = spec["names"]["kind"].as_string();
    const std::string& group = spec["group"].as_string();
    all_kinds_.insert(Cat(kind, ".", group));
    if (!Chooses(choice_.kinds, kind) && !Chooses(choice_.kinds, Cat(kind, ".", group))) {
      return absl::OkStatus();
    }
    KEELSON_RETURN_IF_ERROR(CheckOutline(crd.object));
    KEELSON_RETURN_IF_ERROR(Claim("kind", crd));
    KEELSON_RETURN_IF_ERROR(Claim("plural", crd));
    std::set<std::string> seen;
    for (const Value& version : spec["versions"].as_array()) {
      const std::string path = Cat("spec.versions[", seen.size(), "]");
      KEELSON_RETURN_IF_ERROR(CheckWord(version["name"], Cat(path, ".name")));
      if (!seen.insert(version["name"].as_string()).second) {
        return FaultAt(Cat(path, ".name"), Cat("duplicate version ", ToJson(version["name"])));
      }
      KEELSON_RETURN_IF_ERROR(AddVersion(spec, version, path));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<ServedKind>> Finish() && {
    for (const std::string& kind : choice_.kinds) {
      if (!known_.contains(kind)) return NotAmong("no CRD has the kind ", kind, all_kinds_);
    }
    for (const std::string& version : choice_.versions) {
      if (all_versions_.contains(version)) continue;
      return NotAmong("no chosen CRD serves the version ", version, all_versions_);
    }
    for (const std::string& kind : choice_.kinds) {
      if (!typed_.contains(kind)) return FaultAt(kind, "it serves none of the chosen versions");
    }
    if (kinds_.empty()) return FaultAt("spec.versions", "no version of any CRD is served");
    std::vector<ServedKind> sorted;
    for (auto& [key, kind] : kinds_) sorted.push_back(std::move(kind));
    return sorted;
  }

 private:
  static bool Chooses(const std::vector<std::string>& chosen, const std::string& name) {
    return chosen.empty() || std::find(chosen.begin(), chosen.end(), name) != chosen.end();
  }

  static absl::Status NotAmong(std::string_view what, const std::string& name,
                               const std::set<std::string>& present) {
    return absl::NotFoundError(
        Cat(what, Quote(name), "; there are: ", absl::StrJoin(present, ", ")));
  }

  absl::Status Claim(std::string_view which, const Definition& crd) {
    const Value& spec = crd.object["spec"];
    const std::string& name = spec["names"][which].as_string();
    const std::string full = Cat(name, ".", spec["group"].as_string());
    if (which == "kind") known_.insert({name, full});
    const auto [first, fresh] = places_.try_emplace(Cat(which, " ", full), crd.place);
    if (fresh) return absl::OkStatus();
    return FaultAt(Cat("spec.names.", which),
                   Cat("duplicate: ", full, " is already defined by ", first->second));
  }

  absl::Status AddVersion(const Value& spec, const Value& version, const std::string& path) {
    if (!version["served"].is_bool()) return FaultAt(Cat(path, ".served"), "must be true or false");
    if (!version["served"].as_bool()) return absl::OkStatus();
    ServedKind served{.group = spec["group"].as_string(),
                      .version = version["name"].as_string(),
                      .kind = spec["names"]["kind"].as_string(),
                      .names = spec["names"],
                      .namespaced = spec["scope"] == Value("Namespaced"),
                      .schema = version["schema"]["openAPIV3Schema"]};
    all_versions_.insert(served.version);
    if (!Chooses(choice_.versions, served.version)) return absl::OkStatus();
    KEELSON_RETURN_IF_ERROR(CheckStructural(served.schema, Cat(path, ".schema.openAPIV3Schema")));
    typed_.insert({served.kind, Cat(served.kind, ".", served.group)});
    const std::string key = Cat(served.group, " ", served.kind, " ", served.version);
    kinds_.emplace(key, std::move(served));
    return absl::OkStatus();
  }

  const Choice& choice_;
  std::map<std::string, ServedKind> kinds_;
  std::map<std::string, std::string> places_;  // Of the CRD that has taken a name.
  std::set<std::string> all_kinds_;
  std::set<std::string> all_versions_;
  // The chosen kinds, and those of them that have a chosen version, by both of their names.
  std::set<std::string> known_;
  std::set<std::string> typed_;
};

}  // namespace

absl::StatusOr<std::vector<ServedKind>> ReadKinds(const std::vector<std::string>& files,
                                                  const Choice& choice, std::ostream& notes) {
  KEELSON_ASSIGN_OR_RETURN(const std::vector<Definition> definitions,
                           ReadDefinitions(files, notes));
  KindCollector collector(choice);
  for (const Definition& crd : definitions) {
    KEELSON_RETURN_IF_ERROR(At(crd.place, collector.Add(crd)));
  }
  absl::StatusOr<std::vector<ServedKind>> kinds = std::move(collector).Finish();
  KEELSON_RETURN_IF_ERROR(At(absl::StrJoin(files, ", "), kinds.status()));
  return kinds;
}

}  // namespace keelson::crd_types
