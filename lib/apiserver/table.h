// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/base/clock.h"
#include "keelson/runtime/shared_object.h"

namespace keelson::apiserver {

// Writes objects of a service's own kind as the JSON of a meta.k8s.io Table. It can outlive the
// request. Only its first table has the column definitions, as a watch needs.
class TableWriter {
 public:
  // BadRequest: an unknown `includeObject`.
  static absl::StatusOr<TableWriter> Create(const Exchange& exchange);

  absl::StatusOr<std::string> Write(const SharedObject& item);
  absl::StatusOr<std::string> Write(const meta::v1::ListMeta& metadata,
                                    std::span<const SharedObject> items);

 private:
  enum class Include { kNone, kMetadata, kObject };

  TableWriter(const Exchange& exchange, Include include);

  // All that comes before the first row.
  std::string Head(const meta::v1::ListMeta& metadata);
  absl::Status AppendRow(const SharedObject& item, const Object& object, std::string& out) const;

  std::shared_ptr<const Endpoint> endpoint_;
  std::shared_ptr<const Clock> clock_;
  std::string api_version_;
  Include include_;
  bool columns_written_ = false;
};

}  // namespace keelson::apiserver
