// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/registry/registry.h"
#include "keelson/rest/strategy.h"
#include "keelson/runtime/shared_object.h"
#include "keelson/storage/storage.h"

namespace keelson::registry {

// How the objects of one kind become keys and values, and come back. Immutable.
class StoredKind : public std::enable_shared_from_this<StoredKind> {
 public:
  struct Names {
    std::string_view namespace_;
    std::string_view name;
  };

  StoredKind(Kind kind, rest::Strategy strategy, const RegistryOptions& options);

  const Kind& kind() const { return kind_; }
  const rest::Strategy& strategy() const { return strategy_; }
  const Logger& logger() const { return logger_; }
  const Versioner& versioner() const { return *versioner_; }

  // The start of the keys in a namespace, or of all keys for the empty one. Ends in a slash.
  std::string Prefix(std::string_view namespace_name = {}) const;
  // These two first make sure that what `call` names cannot reach other keys. BadRequest if not.
  absl::StatusOr<std::string> PrefixFor(const rest::Call& call) const;
  absl::StatusOr<std::string> KeyFor(const rest::Call& call) const;
  Names Split(std::string_view key) const;

  // The value to store. Leaves `object` as a read of that value would give it, but for its version.
  absl::StatusOr<std::string> Pack(Object& object) const;

  // `revision` is the record's own, or that of the change which took it away.
  absl::StatusOr<Object> Unpack(const Record& record, Revision revision) const;
  // Unpacks when needed.
  SharedObject Share(RecordPtr record, Revision revision) const;
  // Whether a value of that kind has this one's fields: see StorageRules::former_version.
  bool IsFormerVersion(const GroupVersionKind& stored) const;

 private:
  // What an Unstructured that was stored as a `stored` is read as.
  GroupVersionKind ReadAs(const GroupVersionKind& stored) const;
  absl::StatusOr<Object> DecodeStored(std::string_view value) const;
  absl::Status Present(Object& object) const;

  const Kind kind_;
  const rest::Strategy strategy_;
  const Scheme scheme_;
  const Logger logger_;
  const std::shared_ptr<const Versioner> versioner_;
  const Format format_;
  const std::string prefix_;
};

inline StorageFacts FactsOf(const Record& record) {
  return {record.modified, record.created, record.expires};
}

}  // namespace keelson::registry
