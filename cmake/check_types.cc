// SPDX-License-Identifier: Apache-2.0
//
// usage: keelson-check-types DESCRIPTOR-SET FILE...
//
// What keelson_add_types runs on protoc's description of a user's files and their imports. It names
// each field that the files' messages hold and keelson cannot serve as declared, and then fails.
// If there is none, it rewrites the description with the files' comments among their options.
#include <fstream>
#include <iostream>
#include <set>
#include <string>

#include "google/protobuf/descriptor.pb.h"
#include "keelson/runtime/descriptions.h"
#include "keelson/runtime/type_check.h"

namespace {

using google::protobuf::Descriptor;
using google::protobuf::DescriptorPool;

void AddFaults(const Descriptor& message, std::set<std::string>& faults) {
  if (message.options().map_entry()) return;
  for (const std::string& fault : keelson::FaultsOf(message)) faults.insert(fault);
  for (int i = 0; i < message.nested_type_count(); ++i) AddFaults(*message.nested_type(i), faults);
}

bool RewriteWithComments(google::protobuf::FileDescriptorSet& files,
                         const std::set<std::string>& own, const char* path) {
  for (google::protobuf::FileDescriptorProto& file : *files.mutable_file()) {
    if (own.contains(file.name())) keelson::KeepComments(file);
  }
  std::ofstream output(path, std::ios::binary);
  if (files.SerializeToOstream(&output) && output.flush()) return true;
  std::cerr << "cannot write " << path << "\n";
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  google::protobuf::FileDescriptorSet files;
  std::ifstream input(argc > 2 ? argv[1] : "", std::ios::binary);
  if (!input || !files.ParseFromIstream(&input)) {
    std::cerr << "usage: keelson-check-types DESCRIPTOR-SET FILE...\n";
    return 2;
  }
  // The runtime knows ObjectMeta and its like by the descriptors that are linked in.
  DescriptorPool pool(DescriptorPool::generated_pool());
  for (const google::protobuf::FileDescriptorProto& described : files.file()) {
    if (pool.FindFileByName(described.name()) != nullptr) continue;
    if (pool.BuildFile(described) == nullptr) return 2;  // The pool has said why.
  }
  std::set<std::string> faults;
  for (int next = 2; next < argc; ++next) {
    const google::protobuf::FileDescriptor* file = pool.FindFileByName(argv[next]);
    if (file == nullptr) {
      std::cerr << argv[1] << " does not describe " << argv[next] << "\n";
      return 2;
    }
    for (int i = 0; i < file->message_type_count(); ++i) AddFaults(*file->message_type(i), faults);
  }
  for (const std::string& fault : faults) std::cerr << "error: " << fault << "\n";
  if (!faults.empty()) return 1;
  return RewriteWithComments(files, {argv + 2, argv + argc}, argv[1]) ? 0 : 2;
}
