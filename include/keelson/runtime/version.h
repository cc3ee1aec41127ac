// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

// Another version of a stored resource. Version<V, Stored> is the way to write one; see there.
struct VersionDefinition {
  Kind kind;
  GroupVersionKind stored;
  std::vector<std::pair<std::string, std::string>> renames;
  std::vector<std::string> retyped;
  Scheme::Builder::Converter from_stored;
  Scheme::Builder::Converter to_stored;
  Scheme::Builder::Defaulter defaults;
  std::map<std::string, std::string> fields;
};

// Declares that the objects stored as `Stored` are also served as V, a message with a
// `(keelson.api.kind)` option. Validation, admission, tables and storage see only `Stored`.
//
// A version that Stored's .proto file declares needs this only for its hooks, and is served as a
// CRD's is instead: see docs/versioning.md.
//
// Fields that match by name or by `stored_as` convert by themselves, as with a FieldConverter, and
// the hooks then deal with the rest. An update through V changes only what differs from V's view of
// the object, so it never erases what V cannot show. Every hook may be left empty, and runs on many
// threads at once.
template <MessageType V, MessageType Stored>
struct Version {
  // A field of V and its counterpart, as the .proto files name them: {"spec.db", "spec.database"}.
  // Field selectors follow them.
  std::vector<std::pair<std::string, std::string>> renames;
  // Fields that have one name but two types, and so are left to the hooks.
  std::vector<std::string> retyped;
  // Should not fail: an object that it refuses cannot be read, listed or watched in this version.
  std::function<absl::Status(const Stored& from, V& to)> from_stored;
  // An error, such as BadRequestError, refuses the write and is what the caller gets.
  std::function<absl::Status(const V& from, Stored& to)> to_stored;
  // Runs on what is written, before it is converted.
  std::function<void(V&)> defaults;
  // As rest::Route::selector_fields: V's name for each selectable field, and Stored's. If given,
  // these and the renamed ones are all that V's selectors may name.
  std::map<std::string, std::string> fields;

  operator VersionDefinition() const {
    VersionDefinition result{.kind = KindOf<V>(),
                             .stored = KindOf<Stored>().gvk,
                             .renames = renames,
                             .retyped = retyped,
                             .from_stored = Untyped(from_stored),
                             .to_stored = Untyped(to_stored),
                             .fields = fields};
    if (defaults) result.defaults = [hook = defaults](Object& object) { hook(object.As<V>()); };
    return result;
  }

 private:
  template <MessageType From, MessageType To>
  static Scheme::Builder::Converter Untyped(
      const std::function<absl::Status(const From&, To&)>& hook) {
    if (!hook) return nullptr;
    return [hook](const Object& from, Object& to) { return hook(from.As<From>(), to.As<To>()); };
  }
};

// The `given` versions of a kind, and then one for each other that its .proto file declares, which
// converts by name and by `stored_as` alone. AddVersion refuses one whose message is not linked in.
std::vector<VersionDefinition> VersionsOf(const Kind& stored,
                                          std::vector<VersionDefinition> given = {});

// A JSON path in the stored version, such as ".spec.database", as another version has it: by name
// and by `stored_as`. Empty if that lacks the field. What follows a "[" stays as it is.
std::string PathInVersion(const google::protobuf::Descriptor& version,
                          const google::protobuf::Descriptor& stored, const std::string& path);

// Adds the version's kind, its defaults, and its conversions to and from `stored`.
//
// InvalidArgument: it is a version of another kind, or its fields do not fit.
absl::Status AddVersion(const VersionDefinition& version, const Kind& stored,
                        Scheme::Builder& builder);

}  // namespace keelson
