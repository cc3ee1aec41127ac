// SPDX-License-Identifier: Apache-2.0
//
// Makes a ResourceDefinition of a Resource<T>, once for every T.
#include <cstdio>
#include <cstdlib>
#include <typeinfo>
#include <utility>

#include "keelson/meta/time.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "server/declared.h"

namespace keelson {
namespace {

// Gives an object's message to hooks that take it to be of the kind's type. Like Object::As, it
// aborts if that is not so.
class MessageOfKind {
 public:
  explicit MessageOfKind(const Kind& kind) : type_(&typeid(*kind.prototype)) {}

  const google::protobuf::Message& operator()(const Object& object) const {
    const google::protobuf::Message* message = object.message();
    if (message != nullptr && typeid(*message) == *type_) return *message;
    std::fprintf(stderr, "keelson: a hook of another kind was given a %s\n",
                 object.gvk().ToString().c_str());
    std::abort();
  }
  google::protobuf::Message& operator()(Object& object) const {
    (*this)(std::as_const(object));
    return *object.mutable_message();
  }
  const google::protobuf::Message* operator()(const Object* object) const {
    return object != nullptr ? &(*this)(*object) : nullptr;
  }

 private:
  const std::type_info* type_;
};

Value NameOfObject(const ObjectMeta& metadata, absl::Time /*now*/) { return metadata.name(); }

Value AgeOfObject(const ObjectMeta& metadata, absl::Time now) {
  return FormatAge(metadata.creation_timestamp(), now);
}

rest::Table TableOfColumns(const std::vector<internal::UntypedColumn>& columns,
                           MessageOfKind message_of) {
  rest::Table table;
  for (const internal::UntypedColumn& column : columns) table.columns.push_back(column.heading);
  table.cells = [columns, message_of](const Object& object, absl::Time now) {
    const google::protobuf::Message& message = message_of(object);
    Value::Array row;
    row.reserve(columns.size());
    for (const internal::UntypedColumn& column : columns) row.push_back(column.cell(message, now));
    return row;
  };
  return table;
}

void SetWriteHooks(const internal::UntypedResource& resource, const internal::UntypedWrite& hooks,
                   MessageOfKind message_of, rest::WriteRules& write) {
  if (resource.require_version) write.unconditional_update = false;
  if (hooks.check) {
    write.check = [check = hooks.check, message_of](const rest::Call& call, const Object& object,
                                                    const Object* old) {
      return check(message_of(object), message_of(old), call);
    };
  }
  if (hooks.prepare) {
    write.prepare = [prepare = hooks.prepare, message_of](const rest::Call& call, Object& object,
                                                          const Object* old) {
      prepare(message_of(object), message_of(old), call);
    };
  }
  write.validate = [always = resource.validate, on_update = resource.validate_update,
                    validate = hooks.validate, warn = hooks.warn,
                    message_of](const rest::Call& call, const Object& object, const Object* old,
                                FieldErrors& errors) {
    const google::protobuf::Message& now = message_of(object);
    const google::protobuf::Message* before = message_of(old);
    if (always) always(now, errors);
    if (on_update && before != nullptr) on_update(now, *before, errors);
    if (validate) validate(now, before, rules::Field(errors));
    if (warn && errors.empty()) warn(now, before, call);
  };
}

void SetStrategy(const internal::UntypedResource& resource, MessageOfKind message_of,
                 rest::Strategy& strategy) {
  strategy.name_rule = resource.names;
  strategy.storage.prefix = resource.stored_under;
  strategy.storage.former_version = resource.former_version;
  strategy.write.create_on_update = resource.create_on_update;
  strategy.deletion.return_object = resource.return_deleted;
  SetWriteHooks(resource, resource.write, message_of, strategy.write);
  if (resource.raises_generation) {
    strategy.write.raises_generation = [raises = resource.raises_generation, message_of](
                                           const Object& object, const Object& old) {
      return raises(message_of(object), message_of(old));
    };
  }
  for (const internal::UntypedField& field : resource.fields) {
    strategy.fields.push_back({field.path, [value = field.value, message_of](const Object& object) {
                                 return value(message_of(object));
                               }});
  }
}

ResourceDefinition DefinitionInStyle(const Kind& kind, ResourceStyle style, bool has_status) {
  if (style == ResourceStyle::kCustom) return ResourceDefinition::Custom(kind, has_status);
  ResourceDefinition result{.kind = kind, .strategy = {.qualified_finalizers = true}};
  if (has_status || DeclaresStatus(DeclaredVersion(kind, kind))) result.status = StatusRules();
  return result;
}

}  // namespace

MetadataColumn NameColumn() { return {{.name = "Name", .format = "name"}, NameOfObject}; }
MetadataColumn AgeColumn() { return {{.name = "Age"}, AgeOfObject}; }

rest::Column Wide(std::string name) { return {.name = std::move(name), .priority = 1}; }

rest::Table NameAndAgeTable(std::vector<rest::Column> columns,
                            std::function<Value::Array(const Object&)> cells) {
  return DeclaredTable(
      {}, {std::move(columns), [middle = std::move(cells)](const Object& object, absl::Time) {
             return middle ? middle(object) : Value::Array();
           }});
}

ResourceDefinition internal::Define(const Kind& kind, const UntypedResource& resource) {
  const MessageOfKind message_of(kind);
  const UntypedWrite& status = resource.status;
  ResourceDefinition result =
      DefinitionInStyle(kind, resource.style,
                        resource.status_subresource || status.check || status.prepare ||
                            status.validate || status.warn);
  SetStrategy(resource, message_of, result.strategy);
  if (result.status) SetWriteHooks(resource, status, message_of, result.status->write);
  const Value& declared = DeclaredVersion(kind, kind);
  if (!resource.table.empty()) {
    result.table = TableOfColumns(resource.table, message_of);
  } else if (!resource.columns.empty() || declared.Find("additionalPrinterColumns") != nullptr) {
    result.table = DeclaredTable(declared, TableOfColumns(resource.columns, message_of));
  }
  if (resource.defaults) {
    result.defaults = [defaults = resource.defaults, message_of](Object& object) {
      defaults(message_of(object));
    };
  }
  result.versions = ServedVersionsOf(result.kind, resource.versions);
  result.rules = resource.rules;
  result.scale = resource.scale;
  result.subresources = resource.subresources;
  return result;
}

}  // namespace keelson
