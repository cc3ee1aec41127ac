// SPDX-License-Identifier: Apache-2.0
//
// usage: keelson-check-types DESCRIPTOR-SET FILE... [--crd=OUTPUT] [--NAME=VALUE]...
//
// What keelson_add_types runs on protoc's description of a user's files and their imports. It names
// each field that the files' messages hold and keelson cannot serve as declared, and then fails.
// If there is none, it rewrites the description with the files' comments among their options, and
// writes the CRDs of their kinds if it is asked to. Built with KEELSON_CHECK_RULES, as
// keelson-check-rules, it checks their CEL rules too.
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/runtime/definition.h"
#include "keelson/runtime/descriptions.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/type_check.h"
#ifdef KEELSON_CHECK_RULES
#include "keelson/cel/rule_set.h"
#endif

namespace {

using google::protobuf::Descriptor;
using google::protobuf::DescriptorPool;
using Faults = std::set<std::string>;

struct Request {
  std::vector<std::string> files;
  std::string crd_file;
  keelson::CrdOptions crd;
};

// NAMESPACE/NAME or NAMESPACE/NAME:PORT.
bool ReadService(const std::string& text, keelson::CrdConversion& webhook) {
  const std::vector<std::string> parts = absl::StrSplit(text, absl::ByAnyChar("/:"));
  if (parts.size() < 2 || parts.size() > 3 || text[parts[0].size()] != '/') return false;
  webhook.service_namespace = parts[0];
  webhook.service_name = parts[1];
  return parts.size() == 2 || absl::SimpleAtoi(parts[2], &webhook.port);
}

bool ReadFile(const std::string& path, std::string& content) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  content = text.str();
  return !content.empty();
}

bool ReadArgument(const std::string& argument, Request& request) {
  const std::pair<std::string, std::string> flag =
      absl::StrSplit(argument, absl::MaxSplits('=', 1));
  const auto& [name, value] = flag;
  keelson::CrdConversion& webhook = request.crd.conversion;
  if (name == "--conversion-service") return ReadService(value, webhook);
  if (name == "--ca-bundle") return ReadFile(value, webhook.ca_bundle);
  if (name == "--crd") {
    request.crd_file = value;
  } else if (name == "--conversion-url") {
    webhook.url = value;
  } else if (name == "--conversion-path") {
    webhook.path = value;
  } else if (const std::size_t sign = value.find('=');
             name == "--annotations" && sign != std::string::npos) {
    request.crd.annotations[value.substr(0, sign)] = value.substr(sign + 1);
  } else {
    request.files.push_back(argument);
    return !argument.starts_with("--");
  }
  return true;
}

void Check(const Descriptor& message, std::vector<const Descriptor*>& kinds, Faults& faults) {
  if (message.options().map_entry()) return;
  const auto add = [&](const std::vector<std::string>& found) {
    faults.insert(found.begin(), found.end());
  };
  add(keelson::FaultsOf(message));
  if (!keelson::KindOf(message).plural.empty()) {
    kinds.push_back(&message);
    add(keelson::DefinitionOf(message).faults);
#ifdef KEELSON_CHECK_RULES
    add(keelson::cel::RuleFaultsOf(message));
#endif
  }
  for (int i = 0; i < message.nested_type_count(); ++i) {
    Check(*message.nested_type(i), kinds, faults);
  }
}

// One document for each kind that is no other's version, in the order of their names.
std::string DefinitionsOf(const std::vector<const Descriptor*>& kinds,
                          const keelson::CrdOptions& options, Faults& faults) {
  std::set<const Descriptor*> versions;
  for (const Descriptor* kind : kinds) {
    for (const Descriptor* version : keelson::DefinitionOf(*kind).messages) {
      if (version != kind) versions.insert(version);
    }
  }
  std::map<std::string, std::string> documents;
  for (const Descriptor* kind : kinds) {
    if (versions.contains(kind)) continue;
    const std::string where = std::string(kind->full_name()) + ": ";
    const auto crd = keelson::DefinitionManifest(keelson::KindOf(*kind), *kind, options);
    if (!crd.ok()) {
      faults.insert(where + std::string(crd.status().message()));
    } else if (const std::string& name = crd->metadata().name();
               !documents.emplace(name, keelson::ToYaml(keelson::ToValue(*crd))).second) {
      faults.insert(where + "another message is " + name +
                    " too; name the one in the `versions` of the other, which is stored");
    }
  }
  if (kinds.empty()) faults.insert("there is no CRD to write: no kind has a `plural`");
  std::string text = "# Generated from .proto files by keelson_add_types. Do not edit.\n";
  for (const auto& [name, document] : documents) text += "---\n" + document;
  return text;
}

bool WriteFile(const std::string& path, const std::string& content) {
  std::ofstream output(path, std::ios::binary);
  if (output << content << std::flush) return true;
  std::cerr << "cannot write " << path << "\n";
  return false;
}

// Gives a user's files their comments first. The pool says why it fails.
bool Load(google::protobuf::FileDescriptorSet& files, DescriptorPool& pool) {
  for (google::protobuf::FileDescriptorProto& file : *files.mutable_file()) {
    if (pool.FindFileByName(file.name()) != nullptr) continue;
    if (!file.name().starts_with("keelson/") && !file.name().starts_with("google/protobuf/")) {
      keelson::KeepComments(file);
    }
    if (pool.BuildFile(file) == nullptr) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  google::protobuf::FileDescriptorSet files;
  std::ifstream input(argc > 2 ? argv[1] : "", std::ios::binary);
  if (!input || !files.ParseFromIstream(&input)) {
    std::cerr << "usage: keelson-check-types DESCRIPTOR-SET FILE... [--crd=OUTPUT]\n";
    return 2;
  }
  Request request;
  for (int next = 2; next < argc; ++next) {
    if (ReadArgument(argv[next], request)) continue;
    std::cerr << "error: " << argv[next] << " is malformed, or cannot be read\n";
    return 2;
  }
  // The runtime knows ObjectMeta and its like by the descriptors that are linked in.
  DescriptorPool pool(DescriptorPool::generated_pool());
  if (!Load(files, pool)) return 2;
  Faults faults;
  std::vector<const Descriptor*> kinds;
  for (const std::string& name : request.files) {
    const google::protobuf::FileDescriptor* file = pool.FindFileByName(name);
    if (file == nullptr) {
      std::cerr << argv[1] << " does not describe " << name << "\n";
      return 2;
    }
    for (int i = 0; i < file->message_type_count(); ++i) {
      Check(*file->message_type(i), kinds, faults);
    }
  }
  const bool writes = faults.empty() && !request.crd_file.empty();
  const std::string definitions = writes ? DefinitionsOf(kinds, request.crd, faults) : "";
  for (const std::string& fault : faults) std::cerr << "error: " << fault << "\n";
  if (!faults.empty()) return 1;
  if (writes && !WriteFile(request.crd_file, definitions)) return 2;
  return WriteFile(argv[1], files.SerializeAsString()) ? 0 : 2;
}
