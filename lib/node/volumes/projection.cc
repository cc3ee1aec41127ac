// SPDX-License-Identifier: Apache-2.0
#include "node/volumes/projection.h"

#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/api.h"
#include "node/volumes/downward_files.h"

namespace keelson::node {
namespace {

template <typename Source, typename Projection>
void CopySelection(const Source& source, const std::string& name, Projection& projection) {
  projection.mutable_local_object_reference()->set_name(name);
  *projection.mutable_items() = source.items();
  projection.set_optional(source.optional());
}

// Each of the other three types is a projection of one source.
core::v1::ProjectedVolumeSource AsProjection(const core::v1::VolumeSource& source) {
  if (source.has_projected()) return source.projected();
  core::v1::ProjectedVolumeSource projected;
  core::v1::VolumeProjection& only = *projected.add_sources();
  const auto take_mode = [&projected](const auto& from) {
    if (from.has_default_mode()) projected.set_default_mode(from.default_mode());
  };
  if (source.has_config_map()) {
    const core::v1::ConfigMapVolumeSource& map = source.config_map();
    CopySelection(map, map.local_object_reference().name(), *only.mutable_config_map());
    take_mode(map);
  } else if (source.has_secret()) {
    CopySelection(source.secret(), source.secret().secret_name(), *only.mutable_secret());
    take_mode(source.secret());
  } else {
    *only.mutable_downward_api()->mutable_items() = source.downward_api().items();
    take_mode(source.downward_api());
  }
  return projected;
}

// The user that all of the pod's containers are set to run as, if there is one.
std::optional<uid_t> SoleUserOf(const core::v1::PodSpec& spec) {
  std::optional<uid_t> sole;
  for (const auto* list : {&spec.init_containers(), &spec.containers()}) {
    for (const core::v1::Container& container : *list) {
      const core::v1::SecurityContext& own = container.security_context();
      if (!own.has_run_as_user() && !spec.security_context().has_run_as_user()) return std::nullopt;
      const auto user = static_cast<uid_t>(
          own.has_run_as_user() ? own.run_as_user() : spec.security_context().run_as_user());
      if (sole.value_or(user) != user) return std::nullopt;
      sole = user;
    }
  }
  return sole;
}

class Projector {
 public:
  Projector(const Context& ctx, const VolumeRequest& request, PodTokens& tokens)
      : ctx_(ctx),
        request_(request),
        tokens_(tokens),
        projected_(AsProjection(request.volume.volume_source())) {}

  absl::StatusOr<Payload> Run() && {
    for (const core::v1::VolumeProjection& source : projected_.sources()) {
      KEELSON_RETURN_IF_ERROR(AddSource(source));
    }
    return std::move(payload_);
  }

 private:
  using Data = std::map<std::string, std::string>;

  absl::Status AddSource(const core::v1::VolumeProjection& source) {
    if (source.has_config_map()) return AddObject<core::v1::ConfigMap>(source.config_map());
    if (source.has_secret()) return AddObject<core::v1::Secret>(source.secret());
    if (source.has_service_account_token()) return AddToken(source.service_account_token());
    if (!source.has_downward_api() && source.ByteSizeLong() > 0) {
      return absl::UnimplementedError(
          "only a configMap, secret, downwardAPI or serviceAccountToken can be projected");
    }
    for (const core::v1::DownwardAPIVolumeFile& item : source.downward_api().items()) {
      KEELSON_ASSIGN_OR_RETURN(std::string bytes, DownwardFile(request_, item));
      KEELSON_RETURN_IF_ERROR(Add(item.path(), {std::move(bytes), ModeOf(item)}));
    }
    return absl::OkStatus();
  }

  template <typename Source, typename Selection>
  absl::Status AddObject(const Selection& selection) {
    const std::string& name = selection.local_object_reference().name();
    const absl::StatusOr<Source> found =
        Api<Source>(request_.client, request_.pod.metadata().namespace_()).Get(ctx_, name);
    if (!found.ok()) {
      return selection.optional() && IsNotFound(found.status()) ? absl::OkStatus() : found.status();
    }
    Data data = DataOf(*found);
    if (selection.items().empty()) return AddAll(std::move(data));
    for (const core::v1::KeyToPath& item : selection.items()) {
      if (const auto entry = data.find(item.key()); entry != data.end()) {
        KEELSON_RETURN_IF_ERROR(Add(item.path(), {entry->second, ModeOf(item)}));
      } else if (!selection.optional()) {
        return absl::NotFoundError(
            Cat(KindOf<Source>().gvk.kind, " ", Quote(name), " has no key ", Quote(item.key())));
      }
    }
    return absl::OkStatus();
  }

  static Data DataOf(const core::v1::ConfigMap& map) {
    Data data;
    for (const auto& [key, bytes] : map.data()) data.emplace(key, bytes);
    for (const auto& [key, bytes] : map.binary_data()) data.emplace(key, bytes);
    return data;
  }
  static Data DataOf(const core::v1::Secret& secret) {
    Data data;
    for (const auto& [key, bytes] : secret.data()) data.emplace(key, bytes);
    return data;
  }

  absl::Status AddAll(Data data) {
    for (auto& [key, bytes] : data) {
      KEELSON_RETURN_IF_ERROR(Add(key, {std::move(bytes), DefaultMode()}));
    }
    return absl::OkStatus();
  }

  absl::Status AddToken(const core::v1::ServiceAccountTokenProjection& wanted) {
    KEELSON_ASSIGN_OR_RETURN(std::string token, tokens_.Get(ctx_, request_, wanted));
    const std::optional<uid_t> owner = SoleUserOf(request_.pod.spec());
    return Add(wanted.path(), {std::move(token), owner ? 0600 : DefaultMode(), owner});
  }

  absl::Status Add(const std::string& path, PayloadFile file) {
    KEELSON_ASSIGN_OR_RETURN(const std::string clean, CleanPayloadPath(path));
    if (clean.empty()) return absl::InvalidArgumentError(Cat(Quote(path), " names no file"));
    payload_[clean] = std::move(file);
    return absl::OkStatus();
  }

  mode_t DefaultMode() const {
    return projected_.has_default_mode() ? projected_.default_mode() & 0777 : 0644;
  }
  template <typename Item>
  mode_t ModeOf(const Item& item) const {
    return item.has_mode() ? static_cast<mode_t>(item.mode() & 0777) : DefaultMode();
  }

  const Context& ctx_;
  const VolumeRequest& request_;
  PodTokens& tokens_;
  const core::v1::ProjectedVolumeSource projected_;
  Payload payload_;
};

}  // namespace

absl::StatusOr<Payload> Project(const Context& ctx, const VolumeRequest& request,
                                PodTokens& tokens) {
  return Projector(ctx, request, tokens).Run();
}

}  // namespace keelson::node
