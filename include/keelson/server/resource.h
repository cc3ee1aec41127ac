// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "keelson/base/value.h"
#include "keelson/cel/rule.h"
#include "keelson/meta/field_error.h"
#include "keelson/rest/route.h"
#include "keelson/rest/strategy.h"
#include "keelson/rules/field.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/scheme.h"
#include "keelson/runtime/version.h"
#include "keelson/server/hook.h"
#include "keelson/server/subresource.h"

namespace keelson {

// The `status` subresource. With it, a plain write leaves the object's `status` alone, and a write
// to the subresource changes nothing else but, perhaps, metadata.
struct StatusRules {
  enum class Metadata { kWritable, kLabelsIgnored, kIgnored };

  // What a write to the subresource may do to the metadata.
  Metadata metadata = Metadata::kWritable;
  // A creation may bring a status, as a Node's does.
  bool set_on_create = false;
  // Its hooks see the object with all that the write may not change already put back.
  rest::WriteRules write;
};

// Where a kind of yours keeps what its `scale` subresource shows. Paths are written as in a CRD.
struct ScaleFields {
  std::string spec_replicas = ".spec.replicas";
  std::string status_replicas = ".status.replicas";
  // Of a string. An autoscaler needs it.
  std::string label_selector;
};

// A stored resource, in full detail. Resource<T> is the short way to write one.
struct ResourceDefinition {
  Kind kind;
  rest::Strategy strategy;
  std::optional<StatusRules> status;
  rest::Table table;
  // These two are added to the server's Scheme, for a definition in ServerOptions::resources.
  Scheme::Builder::Defaulter defaults;
  std::vector<VersionDefinition> versions;
  // For a kind that has a message. Judged after all other validation, on writes to the status too.
  std::vector<cel::Rule> rules;
  std::optional<ScaleFields> scale;
  std::vector<SubresourceDefinition> subresources;

  // The rules that Kubernetes has for a custom resource: it is kept and served as JSON, an update
  // must name a `resourceVersion`, and `generation` follows all but the metadata and the status.
  // A message of yours gets all that its .proto file declares, and is pruned, defaulted, validated
  // and stored as under its generated CRD: see keelson/runtime/json_content.h.
  static ResourceDefinition Custom(const Kind& kind, bool status_subresource);
};

// Kubernetes treats its own kinds and custom resources differently.
enum class ResourceStyle {
  // As ResourceDefinition::Custom says. A write to the status ignores the metadata.
  kCustom,
  // It is kept as protobuf and served as that too, and takes strategic merge patches. An update
  // need not name a `resourceVersion`, a finalizer's name needs a domain, a write to the status may
  // change the metadata, and only `raises_generation` gives it a `generation`.
  kBuiltin,
};

// A column of `kubectl get`. Its cell is made of the object, and of the time if it takes that.
template <MessageType T>
struct ResourceColumn {
  rest::Column heading;
  TypedHook<Value(const T&, absl::Time now)> cell;
};

// A column that suits any kind.
struct MetadataColumn {
  rest::Column heading;
  Value (*cell)(const ObjectMeta& metadata, absl::Time now);

  template <MessageType T>
  operator ResourceColumn<T>() const {
    return {heading,
            [of = cell](const T& object, absl::Time now) { return of(object.metadata(), now); }};
  }
};
MetadataColumn NameColumn();
MetadataColumn AgeColumn();

// The heading of a column that only `-o wide` shows.
rest::Column Wide(std::string name);

// For Resource<T>::raises_generation.
template <MessageType T>
bool SpecChanged(const T& object, const T& old) {
  return !Equal(object.spec(), old.spec());
}

namespace internal {

using google::protobuf::Message;

struct UntypedColumn {
  rest::Column heading;
  UntypedHook<Value, const Message&, absl::Time> cell;
};
struct UntypedField {
  std::string path;
  UntypedHook<std::string, const Message&> value;
};
struct UntypedWrite {
  const UntypedHook<absl::Status, const Message&, const Message*, const rest::Call&>& check;
  const UntypedHook<void, Message&, const Message*, const rest::Call&>& prepare;
  const UntypedHook<void, const Message&, const Message*, const rules::Field&>& validate;
  const UntypedHook<void, const Message&, const Message*, const rest::Call&>& warn;
};
// A view of a Resource<T>, member for member.
struct UntypedResource {
  bool status_subresource;
  const UntypedHook<void, Message&>& defaults;
  const UntypedHook<void, const Message&, FieldErrors&>& validate;
  const UntypedHook<void, const Message&, const Message&, FieldErrors&>& validate_update;
  const std::vector<UntypedColumn>& columns;
  const std::vector<UntypedField>& fields;
  const std::vector<VersionDefinition>& versions;
  const std::vector<cel::Rule>& rules;
  const std::optional<ScaleFields>& scale;
  const std::vector<SubresourceDefinition>& subresources;
  ResourceStyle style;
  NameRule names;
  const std::string& stored_under;
  const std::string& former_version;
  bool create_on_update;
  bool require_version;
  bool return_deleted;
  const UntypedHook<bool, const Message&, const Message&>& raises_generation;
  UntypedWrite write;
  UntypedWrite status;
  const std::vector<UntypedColumn>& table;
};
ResourceDefinition Define(const Kind& kind, const UntypedResource& resource);

}  // namespace internal

// Declares that a server stores the kind T, a message with a `(keelson.api.kind)` option. The
// built-in kinds are declared so too. For what has no member here, convert it to a
// ResourceDefinition and edit that.
//
// With no member set, it has all that T's .proto file declares. The members add to that.
//
// Every hook may be left empty, and runs on many threads at once.
template <MessageType T>
struct Resource {
  using Column = ResourceColumn<T>;
  using Columns = HookList<Column, internal::UntypedColumn>;
  struct Field {
    std::string path;  // "spec.color".
    TypedHook<std::string(const T&)> value;
  };
  using Fields = HookList<Field, internal::UntypedField>;
  // The hooks of the writes by one route, in the order in which they run. They run again when a
  // write is retried. `old` is null for a creation. The Call has the caller, and a hook with no use
  // for it may leave it out.
  struct Write {
    // Refuses the write with an error of any reason, such as ForbiddenError. It sees what was sent.
    TypedHook<absl::Status(const T&, const T* old, const rest::Call&)> check;
    // Resets what the write may not set, and fills in what is derived.
    TypedHook<void(T&, const T* old, const rest::Call&)> prepare;
    // After the resource's own `validate` and `validate_update`. `root` is the object itself.
    TypedHook<void(const T&, const T* old, const keelson::rules::Field& root)> validate;
    // Runs only if nothing was wrong so far. Warnings go to Call::Warn.
    TypedHook<void(const T&, const T* old, const rest::Call&)> warn;
  };

  bool status_subresource = false;
  // Fills in what is left out, in what is written and in what is read from storage.
  TypedHook<void(T&)> defaults;
  // Runs on every write, to the status too.
  TypedHook<void(const T&, FieldErrors&)> validate;
  // Runs on every update, after `validate`.
  TypedHook<void(const T&, const T& old, FieldErrors&)> validate_update;
  // What `kubectl get` shows between the name and the age.
  Columns columns;
  // What field selectors can name, beside the name and the namespace.
  Fields fields;
  // Each a Version<V, T>: a further version to serve, or the hooks of a declared one.
  std::vector<VersionDefinition> versions;
  // As a CRD's CEL rules, and judged after the hooks. Server::Create fails if one does not compile.
  std::vector<cel::Rule> rules;
  // Gives it the `scale` subresource, as its .proto file also can: `.scale = ScaleFields{}`.
  std::optional<ScaleFields> scale;
  // Each an Action, a TextStream or an Upgrade, of keelson/server/subresource.h.
  std::vector<SubresourceDefinition> subresources;

  ResourceStyle style = ResourceStyle::kCustom;
  NameRule names = CheckDnsSubdomain;
  // These two are rest::StorageRules' `prefix` and `former_version`.
  std::string stored_under;
  std::string former_version;
  // An update of a missing object creates it.
  bool create_on_update = false;
  // An update must name a `resourceVersion`, as in the custom style it always must.
  bool require_version = false;
  // A removal is answered with the object, and not with a Status.
  bool return_deleted = false;
  // Whether an update raises `generation`, which starts at 1. It replaces the style's rule.
  TypedHook<bool(const T&, const T& old)> raises_generation;
  // For a write to the object itself.
  Write write;
  // For a write to the `status` subresource, which any of these implies.
  Write status;
  // All that `kubectl get` shows, in place of the name, `columns` and the age. With neither, the
  // built-in style shows the name and the time of creation.
  Columns table;

  operator ResourceDefinition() const {
    return internal::Define(KindOf<T>(),
                            {status_subresource,
                             defaults,
                             validate,
                             validate_update,
                             columns.kept(),
                             fields.kept(),
                             versions,
                             rules,
                             scale,
                             subresources,
                             style,
                             names,
                             stored_under,
                             former_version,
                             create_on_update,
                             require_version,
                             return_deleted,
                             raises_generation,
                             {write.check, write.prepare, write.validate, write.warn},
                             {status.check, status.prepare, status.validate, status.warn},
                             table.kept()});
  }
};

// A table of the name, then the given columns, then the age.
rest::Table NameAndAgeTable(std::vector<rest::Column> columns = {},
                            std::function<Value::Array(const Object&)> cells = nullptr);

}  // namespace keelson
