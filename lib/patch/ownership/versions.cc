// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/versions.h"

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/excerpt.h"
#include "patch/ownership/compare.h"
#include "patch/ownership/configuration.h"

namespace keelson::ownership {
namespace {

// The fields that have others of the set beneath them. Items are not among these.
void CollectParents(Place place, FieldSet::Builder& out) {
  for (std::size_t i = 0; i < place.size(); ++i) {
    const Place child = place[i];
    const std::size_t opened = out.Open();
    CollectParents(child, out);
    out.Close(opened, child.step(), child.size() != 0 && child.step().type == 'f' ? kMember : 0);
  }
}

}  // namespace

const Kind* Versions::Other(const std::string& api_version) const {
  if (manager_.scheme == nullptr || api_version == own_) return nullptr;
  const std::size_t slash = api_version.find('/');
  const bool is_core = slash == std::string::npos;
  return manager_.scheme->Find({is_core ? "" : api_version.substr(0, slash),
                                is_core ? api_version : api_version.substr(slash + 1),
                                kind_.gvk.kind});
}

absl::StatusOr<const Object*> Versions::As(const Kind& to, const Object* object,
                                           Object& storage) const {
  if (object == nullptr || object->gvk() == to.gvk) return object;
  if (manager_.convert) {
    KEELSON_RETURN_IF_ERROR(failure_);
    absl::StatusOr<Object> converted = manager_.convert(*object, to.gvk);
    failure_ = converted.status();
    KEELSON_ASSIGN_OR_RETURN(storage, std::move(converted));
    return &storage;
  }
  if (manager_.scheme == nullptr) {
    return BadRequestError(Cat("a ", object->gvk().ToString(), " is not a ", to.gvk.ToString()));
  }
  KEELSON_ASSIGN_OR_RETURN(storage, manager_.scheme->Convert(*object, to.gvk));
  return &storage;
}

absl::StatusOr<FieldSet> Versions::Changes(const Kind& in, const Object* before,
                                           const Object& after, const FieldSet& ignored) const {
  Object old_storage;
  Object new_storage;
  KEELSON_ASSIGN_OR_RETURN(const Object* old, As(in, before, old_storage));
  KEELSON_ASSIGN_OR_RETURN(const Object* now, As(in, &after, new_storage));
  return Compare(in, old, *now, ignored);
}

absl::StatusOr<FieldSet> Versions::Translate(const FieldSet& fields, const Kind& from,
                                             const Value& content) const {
  // Unless something converts them, the versions of a custom resource have one shape.
  if (from.prototype == nullptr && !manager_.convert) return fields;
  Object storage;
  KEELSON_ASSIGN_OR_RETURN(const Object object, FromValue(content, kind_));
  KEELSON_ASSIGN_OR_RETURN(const Object* whole, As(from, &object, storage));
  FieldSet::Builder builder;
  CollectParents(fields.root(), builder);
  const FieldSet parents = builder.Finish();
  const FieldSet* const kept[] = {&parents};
  Value rest = ContentOf(*whole);
  Prune(Shape(from), rest, fields, kept);
  KEELSON_ASSIGN_OR_RETURN(const Object stripped, FromValue(rest, from));
  KEELSON_ASSIGN_OR_RETURN(const FieldSet changes, Changes(kind_, &stripped, *whole, {}));
  return Marked(changes, kMember);
}

}  // namespace keelson::ownership
