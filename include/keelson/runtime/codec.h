// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/meta/v1/scalars.pb.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

struct CodecOptions {
  // What Encode writes: an object is converted to the first of these that has its group and kind,
  // by whatever name that version gives the kind, and left as it is when none has.
  std::vector<GroupVersion> versions;
  // Run the defaulting hooks on what is decoded.
  bool apply_defaults = false;
  // Decode a kind that is not registered as Unstructured, instead of failing.
  bool allow_unknown_kinds = false;
};

// A Scheme tied to output versions. It reads every registered version in every format, which it
// tells from the bytes. Copyable and thread-safe.
//
// Decoding fails with BadRequest: the input is malformed or mistyped, or its kind is missing or not
// registered. The message names the field or the line.
class Codec {
 public:
  explicit Codec(Scheme scheme, CodecOptions options = {});

  const Scheme& scheme() const { return scheme_; }

  // Converts the items of a `List` too, but leaves those of unregistered kinds as they are. The
  // errors are those of Scheme::Convert and keelson::Encode, and:
  //
  // BadRequest: none of the output versions has the kind, and one of them is not registered.
  absl::StatusOr<std::string> Encode(const Object& object, Format format) const;

  // One object, in the version that it was written in.
  absl::StatusOr<Object> Decode(std::string_view bytes, DecodeReport* report = nullptr) const;

  // One object, converted to `gvk`. Input that names no kind or version is taken to be a `gvk`.
  absl::StatusOr<Object> DecodeAs(std::string_view bytes, const GroupVersionKind& gvk,
                                  DecodeReport* report = nullptr) const;
  template <MessageType T>
  absl::StatusOr<T> DecodeAs(std::string_view bytes, DecodeReport* report = nullptr) const {
    absl::StatusOr<Object> object = DecodeAs(bytes, KindOf<T>(), report);
    if (!object.ok()) return std::move(object).status();
    return std::move(object->As<T>());
  }

  // One object for each YAML document or JSON value. An error says which one it is in.
  absl::StatusOr<std::vector<Object>> DecodeDocuments(std::string_view bytes,
                                                      DecodeReport* report = nullptr) const;

  // Likewise, but as kubectl reads a file: every list is replaced by its items.
  absl::StatusOr<std::vector<Object>> DecodeManifest(std::string_view bytes,
                                                     DecodeReport* report = nullptr) const;

  // An object for a field whose type is known only at run time: with its own `kind` and
  // `apiVersion`, in the output version. An empty Object is `null`, both ways.
  absl::StatusOr<meta::v1::RawExtension> Embed(const Object& object) const;
  absl::StatusOr<Object> Extract(const meta::v1::RawExtension& embedded) const;

 private:
  absl::StatusOr<Object> DecodeAs(std::string_view bytes, const Kind& kind,
                                  DecodeReport* report) const;

  Scheme scheme_;
  CodecOptions options_;
};

}  // namespace keelson
