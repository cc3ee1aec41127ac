// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/strings.h"
#include "keelson/runtime/declared.h"
#include "keelson/runtime/json_content.h"
#include "keelson/server/custom.h"
#include "server/custom/content.h"

namespace keelson::custom {
namespace {

void ValidateReplicasAt(const Object& object, const std::string& path, FieldErrors& errors) {
  const Value replicas = ContentAt(object, path);
  if (replicas.is_null()) return;
  if (!replicas.is_int() || replicas.as_int() < 0) {
    errors.Invalid(FieldPath(path), replicas, "should be a non-negative integer");
  } else if (replicas.as_int() > INT32_MAX) {
    errors.Invalid(FieldPath(path), replicas, Cat("should be less than or equal to ", INT32_MAX));
  }
}

void ValidateScaleStatus(const Value& scale, const Object& object, FieldErrors& errors) {
  ValidateReplicasAt(object, scale["statusReplicasPath"].as_string(), errors);
  const std::string& path = scale["labelSelectorPath"].as_string();
  const Value selector = ContentAt(object, path);
  if (!selector.is_null() && !selector.is_string()) {
    errors.Invalid(FieldPath(path), selector, "must be a string");
  }
}

void WarnOfBareFinalizers(const rest::Call& call, const Object& object, const Object* old) {
  absl::flat_hash_set<std::string> known = {"kubernetes", "orphan", "foregroundDeletion"};
  if (old != nullptr) {
    known.insert(old->metadata().finalizers().begin(), old->metadata().finalizers().end());
  }
  for (const std::string& finalizer : object.metadata().finalizers()) {
    if (finalizer.find('/') != std::string::npos || known.contains(finalizer)) continue;
    call.Warn(Cat("metadata.finalizers: ", Quote(finalizer),
                  ": prefer a domain-qualified finalizer name to avoid accidental conflicts with "
                  "other finalizer writers"));
  }
}

// Whether hooks can be shown the message. It lacks what it cannot hold, which would then be stored
// unjudged. The schema refuses nearly all of that in a cluster's words.
bool RefuseMisfits(const Object& object, const Object* old, FieldErrors& errors) {
  const bool valid = errors.empty();
  bool fits = true;
  for (const FieldError& misfit : MisfitsOf(object)) {
    if (old != nullptr && std::count(MisfitsOf(*old).begin(), MisfitsOf(*old).end(), misfit) > 0) {
      continue;
    }
    if (valid) errors.Add(misfit);
    fits = false;
  }
  return fits;
}

struct VersionJudge {
  void operator()(const rest::Call& call, const Object& object, const Object* old,
                  FieldErrors& errors) const {
    if (object.message() == nullptr) {
      Judge(call, object, old, errors);
    } else {
      const Object before = old != nullptr ? Object(ToUnstructured(*old)) : Object();
      Judge(call, ToUnstructured(object), old != nullptr ? &before : nullptr, errors);
    }
    // The write has rounded that number, and would pass as leaving it alone.
    if (errors.empty() && old != nullptr && IsOnlyExactAsMessage(*old)) {
      ValidateDeclared(*object.message(), old->message(), ObjectPart::kAll, errors);
    }
    if (RefuseMisfits(object, old, errors) && then) then(call, object, old, errors);
    if (errors.empty() && !of_status) WarnOfBareFinalizers(call, object, old);
  }

  void Judge(const rest::Call& call, const Object& object, const Object* old,
             FieldErrors& errors) const {
    if (of_status) {
      schema->ValidateStatus(call, object, *old, errors);
    } else {
      schema->Validate(call, object, old, errors);
      ValidateReplicasAt(object, scale["specReplicasPath"].as_string(), errors);
    }
    ValidateScaleStatus(scale, object, errors);
  }

  std::shared_ptr<const VersionSchema> schema;
  Value scale;
  bool of_status;
  decltype(rest::WriteRules::validate) then;
};

}  // namespace

void ValidateFirst(const Value& version, const std::shared_ptr<const VersionSchema>& schema,
                   ResourceDefinition& definition) {
  const auto wrap = [&](rest::WriteRules& write, bool of_status) {
    write.validate = VersionJudge{schema, version["subresources"]["scale"], of_status,
                                  std::move(write.validate)};
  };
  wrap(definition.strategy.write, /*of_status=*/false);
  if (definition.status) wrap(definition.status->write, /*of_status=*/true);
}

}  // namespace keelson::custom
