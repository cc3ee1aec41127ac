// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/base/clock.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/shared_object.h"

namespace keelson::apiserver {

// Writes objects of a service's own kind as the JSON of a meta.k8s.io Table. It can outlive the
// request. Only its first table has the column definitions, as a watch needs.
class TableWriter {
 public:
  // BadRequest: an unknown `includeObject`.
  static absl::StatusOr<TableWriter> Create(const Exchange& exchange);

  absl::StatusOr<std::string> Write(const SharedObject& item);

  // The parts of a longer table. The head is all that comes before the first row, and "]}" ends it.
  std::string Head(const meta::v1::ListMeta& metadata);
  absl::Status AppendRow(const SharedObject& item, std::string& out) const;

 private:
  enum class Include { kNone, kMetadata, kObject };

  TableWriter(const Exchange& exchange, Include include);

  absl::Status AppendRow(const SharedObject& item, const Object& object, std::string& out) const;

  std::shared_ptr<const Endpoint> endpoint_;
  std::shared_ptr<const Clock> clock_;
  std::string api_version_;
  Include include_;
  bool columns_written_ = false;
};

// Writes the table of a list piece by piece, in JSON or YAML, as ListEncoder does the list.
class TableEncoder {
 public:
  TableEncoder(TableWriter writer, Format format, rest::ListResult list);

  // Appends at least one row, and more until `out` has `size` bytes. Returns whether more follows.
  absl::StatusOr<bool> Next(std::string& out, std::size_t size);

 private:
  absl::Status AppendHead(std::string& out);
  absl::Status AppendNextRow(std::string& out);

  TableWriter writer_;
  Format format_;
  rest::ListResult list_;
  std::size_t next_ = 0;
};

}  // namespace keelson::apiserver
