// SPDX-License-Identifier: Apache-2.0
//
// Reading a list of any kind, with no need of a list type. ListEncoder writes one.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/runtime/encoding.h"

namespace keelson {

template <typename T>
struct ObjectList {
  std::vector<T> items;
  // Of the list as a whole: the place to watch from.
  std::string resource_version;
  // Set when this is one page, and more follow.
  std::string continue_token;
};

// Reads each item as `kind`, from bytes or from the JSON form. Thread-safe.
//
// BadRequest: it is no list, or as for Decode.
// NotAcceptable: protobuf, of a kind that has no message.
absl::StatusOr<ObjectList<Object>> DecodeList(std::string_view bytes, Format format,
                                              const Kind& kind);
absl::StatusOr<ObjectList<Object>> ListFromValue(Value list, const Kind& kind);

// The name, namespace, uid and resourceVersion of an object in JSON or protobuf, however mistyped
// the rest of it is. What cannot be found is empty.
ObjectMeta PeekIdentity(std::string_view bytes);

// A list in JSON or protobuf, cut into items of which nothing is decoded. With it, one item that
// DecodeList refuses need not cost all the others.
class RawList {
 public:
  // `bytes` must outlive it. What is no list has no items.
  explicit RawList(std::string_view bytes);

  std::size_t size() const { return items_.size(); }
  // As PeekIdentity.
  ObjectMeta IdentityOf(std::size_t index) const;
  // For DecodeList: the list in its own format, with its metadata and only these items.
  std::string With(const std::vector<std::size_t>& indexes) const;

 private:
  bool protobuf_;
  // In protobuf, these have their tags.
  std::string_view metadata_;
  std::vector<std::string_view> items_;
};

}  // namespace keelson
