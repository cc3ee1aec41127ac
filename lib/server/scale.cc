// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/scale.h"

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"
#include "keelson/patch/projection.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/json_content.h"
#include "keelson/server/resource.h"
#include "keelson/server/scale.pb.h"

namespace keelson {
namespace {

// Stands for the replicas of a custom resource that has none, so that a patch may supply them.
constexpr std::int32_t kAbsentReplicas = std::numeric_limits<std::int32_t>::min();

const Value& MemberAt(const Value& root, const std::vector<std::string>& path) {
  const Value* at = &root;
  for (const std::string& name : path) at = &(*at)[name];
  return *at;
}

void SetMemberAt(Value& root, const std::vector<std::string>& path, Value value) {
  Value* at = &root;
  for (const std::string& name : path) at = &at->Ensure(name);
  *at = std::move(value);
}

// The two types of a Scale have the same fields under the same numbers.
absl::Status CopyScale(const google::protobuf::Message& from, google::protobuf::Message& to) {
  if (to.ParseFromString(from.SerializeAsString())) return absl::OkStatus();
  return InternalError("a Scale cannot be read");
}

class ScaleService final : public rest::Getter, public rest::Updater {
 public:
  using Scale = scaling::Scale;

  ScaleService(Kind scale, std::shared_ptr<Store> parent, ScalePaths paths,
               rest::Converter converter)
      : kind_(std::move(scale)),
        parent_(std::move(parent)),
        converter_(std::move(converter)),
        paths_(std::move(paths)),
        spec_path_(absl::StrSplit(paths_.spec_replicas, '.', absl::SkipEmpty())),
        status_path_(absl::StrSplit(paths_.status_replicas, '.', absl::SkipEmpty())) {}

  const Kind& kind() const override { return kind_; }
  bool checks_bodies() const override { return true; }

  absl::StatusOr<SharedObject> Get(const rest::Call& call,
                                   const rest::GetOptions& options) override {
    KEELSON_ASSIGN_OR_RETURN(const SharedObject parent, parent_->Get(call, options));
    return Reply(call, parent);
  }

  absl::StatusOr<rest::UpdateResult> Update(const rest::Call& call, const rest::Mutation& mutate,
                                            const rest::UpdateOptions& options) override {
    const auto rescale = [&](const Object* parent) -> absl::StatusOr<Object> {
      if (parent == nullptr) return NotFoundError(parent_->kind().group_resource(), call.name);
      return Rescale(call, *parent, mutate, options.patch);
    };
    KEELSON_ASSIGN_OR_RETURN(
        const rest::UpdateResult result,
        parent_->Update(call, rescale, {.dry_run = options.dry_run, .check = OnScales(options)}));
    KEELSON_ASSIGN_OR_RETURN(SharedObject reply, Reply(call, result.object));
    return rest::UpdateResult{std::move(reply)};
  }

 private:
  bool is_custom() const { return parent_->kind().is_json(); }

  absl::StatusOr<Object> ScaleOf(const Object& parent) const {
    const Value content = ToValue(parent);
    Scale scale;
    ObjectMeta& metadata = *scale.mutable_metadata();
    metadata.set_name(parent.metadata().name());
    metadata.set_namespace_(parent.metadata().namespace_());
    metadata.set_uid(parent.metadata().uid());
    metadata.set_resource_version(parent.metadata().resource_version());
    *metadata.mutable_creation_timestamp() = parent.metadata().creation_timestamp();
    const Value& wanted = MemberAt(content, spec_path_);
    scale.mutable_spec()->set_replicas(is_custom() && !wanted.is_int()
                                           ? kAbsentReplicas
                                           : static_cast<std::int32_t>(wanted.as_int()));
    scale.mutable_status()->set_replicas(
        static_cast<std::int32_t>(MemberAt(content, status_path_).as_int()));
    if (paths_.selector) {
      KEELSON_ASSIGN_OR_RETURN(*scale.mutable_status()->mutable_selector(),
                               paths_.selector(parent));
    }
    Object result = kind_.New();
    KEELSON_RETURN_IF_ERROR(CopyScale(scale, *result.mutable_message()));
    return result;
  }

  absl::StatusOr<SharedObject> Reply(const rest::Call& call, const SharedObject& stored) const {
    KEELSON_ASSIGN_OR_RETURN(const std::shared_ptr<const Object> parent,
                             converter_.Read(call.ctx, stored, parent_->kind().gvk));
    KEELSON_ASSIGN_OR_RETURN(Object scale, ScaleOf(*parent));
    if (is_custom() && ToValue(scale)["spec"]["replicas"].as_int() == kAbsentReplicas) {
      return InternalError(
          Cat("the spec replicas field ", Quote(paths_.spec_replicas), " does not exist"));
    }
    return SharedObject(std::move(scale));
  }

  // Admission is asked about the Scale, and not about its parent.
  rest::FinalCheck OnScales(const rest::UpdateOptions& options) const {
    if (!options.check) return nullptr;
    return [this, &options](const Object* parent, const Object* old) -> absl::Status {
      KEELSON_ASSIGN_OR_RETURN(const Object scale, ScaleOf(*parent));
      KEELSON_ASSIGN_OR_RETURN(const Object old_scale, ScaleOf(*old));
      return options.check(&scale, &old_scale);
    };
  }

  absl::Status Validate(const Scale& scale, const ObjectMeta& parent, bool patch) const {
    const ObjectMeta& sent = scale.metadata();
    const std::int32_t replicas = scale.spec().replicas();
    FieldErrors errors;
    if (!is_custom()) {
      ValidateObjectMeta(sent, {parent_->kind().namespaced, CheckDnsSubdomain}, "metadata", errors);
      if (replicas < 0) {
        errors.Invalid("spec.replicas", replicas, "must be greater than or equal to 0");
      }
    } else if (replicas == kAbsentReplicas) {
      return BadRequestError(
          Cat("the spec replicas field ", Quote(paths_.spec_replicas), " cannot be empty"));
    }
    if (!errors.empty()) return InvalidError(kind().gvk.group_kind(), sent.name(), errors);
    if (sent.uid().empty() || sent.uid() == parent.uid()) return absl::OkStatus();
    const Kind& owner = parent_->kind();
    return ConflictError(
        {owner.gvk.group, patch && !is_custom() ? owner.plural + "/scale" : owner.plural},
        sent.name(),
        Cat("Precondition failed: UID in precondition: ", sent.uid(),
            ", UID in object meta: ", parent.uid()));
  }

  absl::StatusOr<Object> WithReplicas(const Object& parent, std::int32_t replicas) const {
    if (is_custom()) {
      Object result = parent;
      Value json = JsonContent(parent);
      SetMemberAt(json, spec_path_, replicas);
      SetJsonContent(result, std::move(json));
      return result;
    }
    Value content = ToValue(parent);
    SetMemberAt(content, spec_path_, replicas);
    return FromValue(content, parent_->kind());
  }

  absl::StatusOr<Object> Rescale(const rest::Call& call, const Object& parent,
                                 const rest::Mutation& mutate, bool patch) const {
    KEELSON_ASSIGN_OR_RETURN(Object current, ScaleOf(parent));
    const VersionedField shown{kind().gvk.api_version(), ".spec.replicas"};
    const GroupVersionKind& own = parent.gvk();
    const VersionedField field{
        GroupVersionKind{
            own.group, call.version.version.empty() ? own.version : call.version.version, own.kind}
            .api_version(),
        paths_.spec_replicas, &paths_.spec_replicas_elsewhere};
    ProjectOwners(parent.metadata(), field, shown, *current.mutable_metadata());
    KEELSON_ASSIGN_OR_RETURN(const Object sent, mutate(&current));
    if (sent.message() == nullptr || sent.gvk() != kind_.gvk) {
      return BadRequestError(Cat("the body for ", call.name, " is no Scale"));
    }
    Scale scale;
    KEELSON_RETURN_IF_ERROR(CopyScale(*sent.message(), scale));
    KEELSON_RETURN_IF_ERROR(Validate(scale, parent.metadata(), patch));
    KEELSON_ASSIGN_OR_RETURN(Object result, WithReplicas(parent, scale.spec().replicas()));
    ObjectMeta& metadata = *result.mutable_metadata();
    AdoptOwners(scale.metadata(), shown, field, metadata);
    if (!scale.metadata().resource_version().empty()) {
      metadata.set_resource_version(scale.metadata().resource_version());
    }
    return result;
  }

  Kind kind_;
  std::shared_ptr<Store> parent_;
  rest::Converter converter_;
  ScalePaths paths_;
  std::vector<std::string> spec_path_;
  std::vector<std::string> status_path_;
};

Value::Array ScaleCells(const Object& object) {
  const Value scale = ToValue(object);
  return {scale["spec"]["replicas"].as_int(), scale["status"]["replicas"].as_int()};
}

}  // namespace

Kind ScaleKindIn(const Scheme& scheme) {
  const Kind& own = KindOf<scaling::Scale>();
  const Kind* known = scheme.Find(own.gvk);
  return known != nullptr && known->prototype != nullptr ? *known : own;
}

rest::Route MakeScaleRoute(const Kind& scale, std::shared_ptr<Store> parent, ScalePaths paths,
                           rest::Converter converter) {
  rest::Route route{
      .resource = parent->kind(),
      .subresource = "scale",
      .body = scale,
      .table = NameAndAgeTable({{"Desired", "integer"}, {"Available", "integer"}}, ScaleCells)};
  route.table.columns.back().type = "string";
  route.protobuf = !route.resource.is_json();
  route.service = std::make_shared<ScaleService>(scale, std::move(parent), std::move(paths),
                                                 std::move(converter));
  return route;
}

}  // namespace keelson
