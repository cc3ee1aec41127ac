// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "keelson/storage/storage.h"
#include "storage_etcd/messages.pb.h"

namespace keelson::etcd {

// Moves the value out of `stored`, and drops the store's prefix from its key.
inline RecordPtr TakeRecord(KeyValue& stored, std::size_t prefix_size) {
  return std::make_shared<Record>(Record{.key = stored.key().substr(prefix_size),
                                         .value = std::move(*stored.mutable_value()),
                                         .created = stored.created(),
                                         .modified = stored.modified()});
}

// The key that a transaction's first step read: all zeros if it was missing, or not read.
inline const KeyValue& KeyReadBy(const TxnReply& reply) {
  const bool found = reply.steps_size() > 0 && reply.steps(0).range().found_size() > 0;
  return found ? reply.steps(0).range().found(0) : KeyValue::default_instance();
}

}  // namespace keelson::etcd
