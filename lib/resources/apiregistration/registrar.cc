// SPDX-License-Identifier: Apache-2.0
#include "resources/apiregistration/registrar.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/diff.h"
#include "resources/apiregistration/local_services.h"

namespace keelson::resources {
namespace {

GroupVersion VersionOf(const APIService& service) {
  return {service.spec().group(), service.spec().version()};
}

// Null unless it is sound: what is in storage need not have been validated.
std::shared_ptr<const Object> ReadApiService(const SharedObject& stored, const Logger& logger) {
  const absl::StatusOr<std::shared_ptr<const Object>> object = stored.object();
  std::string why(object.status().message());
  if (object.ok()) {
    const auto [group, version] = VersionOf((*object)->As<APIService>());
    const std::string& name = (*object)->metadata().name();
    if (name == Cat(version, ".", group) && CheckDns1035Label(version).empty() &&
        (group.empty() || CheckDnsSubdomain(group).empty())) {
      return *object;
    }
    why = Cat(Quote(name), " is misnamed");
  }
  logger.Log(LogLevel::kError, "a stored APIService is passed over", {{"error", why}});
  return nullptr;
}

// With either of these two groups gone, nothing could be mended.
bool IsDelegated(const APIService& service) {
  const std::string& group = service.spec().group();
  return service.spec().has_service() && !group.empty() && group != KindOf<APIService>().gvk.group;
}

std::optional<Registration> BuiltinRegistration(const GroupVersion& name) {
  const std::vector<Registration>& all = BuiltinRegistrations();
  const auto found = std::ranges::find(all, name, &Registration::name);
  return found != all.end() ? std::optional(*found) : std::nullopt;
}

// A version that the server manages is listed just as long as it has routes.
std::optional<Registration> LocalRegistration(const APIService& service) {
  const GroupVersion name = VersionOf(service);
  std::optional<Registration> builtin = BuiltinRegistration(name);
  if (IsManagedForCrds(service) || (IsManagedOnStart(service) && !builtin)) return builtin;
  return Registration{name, service.spec().group_priority_minimum(),
                      service.spec().version_priority()};
}

absl::Status MendManaged(const Context& ctx, Store& store, const APIService& seen, bool wanted) {
  const rest::Call call = SystemCall(ctx, "", seen.metadata().name());
  if (!wanted) {
    if (seen.metadata().has_deletion_timestamp()) return absl::OkStatus();
    rest::DeleteOptions options;
    options.request.mutable_preconditions()->set_resource_version(
        seen.metadata().resource_version());
    return store.Delete(call, options).status();
  }
  APIService mended = seen;
  *mended.mutable_spec() = CustomApiService(VersionOf(seen)).spec();
  if (Equal(mended.spec(), seen.spec())) return absl::OkStatus();
  const auto replace = [&](const Object*) -> absl::StatusOr<Object> { return Object(mended); };
  return store.Update(call, replace, {}).status();
}

}  // namespace

ApiRegistrar::ApiRegistrar(Catalog& catalog)
    : surroundings_(new AggregationSurroundings{.store = catalog.Find<APIService>(),
                                                .services = BackingServices(catalog),
                                                .resolver = catalog.service_resolver(),
                                                .options = catalog.options().aggregation,
                                                .clock = catalog.assembly().api.clock,
                                                .logger = catalog.assembly().api.logger}) {}

ApiRegistrar::~ApiRegistrar() {
  for (auto& [name, entry] : entries_) {
    if (entry.monitor != nullptr) entry.monitor->Stop();
  }
}

absl::Status ApiRegistrar::Start(const Context& ctx, const std::shared_ptr<ApiServer>& api,
                                 std::function<void()> wake) {
  wake_ = std::move(wake);
  if (std::exchange(api_, api) == nullptr)
    KEELSON_RETURN_IF_ERROR(api->Register(BuiltinRegistrations()));
  return Reload(ctx).status();
}

absl::Status ApiRegistrar::CatchUp(const Context& ctx, std::set<std::string>& groups) {
  absl::Status status = ApplyChanges(ctx);
  groups.merge(std::exchange(changed_groups_, {}));
  return status;
}

absl::Status ApiRegistrar::ApplyChanges(const Context& ctx) {
  std::erase_if(stopping_, [](const auto& monitor) { return monitor->finished(); });
  if (watch_ == nullptr || !Drain(ctx).ok()) {
    watch_ = nullptr;
    KEELSON_ASSIGN_OR_RETURN(const std::string version, Reload(ctx));
    KEELSON_ASSIGN_OR_RETURN(
        watch_, surroundings_->store->OpenWatch(SystemCall(ctx), {.resource_version = version}));
    watch_->Start(wake_);
    if (absl::Status drained = Drain(ctx); !drained.ok()) {
      watch_ = nullptr;
      return drained;
    }
  }
  return ReportLocal(ctx);
}

absl::Status ApiRegistrar::Follow(const Context& ctx, const std::string& group,
                                  std::set<std::string> versions) {
  Store& store = *surroundings_->store;
  absl::Status result;
  for (auto entry = entries_.lower_bound({group, ""});
       entry != entries_.end() && entry->first.group == group; ++entry) {
    const bool wanted = versions.erase(entry->first.version) > 0;
    const APIService& service = entry->second.service;
    if (IsManagedForCrds(service)) result.Update(MendManaged(ctx, store, service, wanted));
  }
  for (const std::string& version : versions) {
    result.Update(CreateIfAbsent(ctx, store, CustomApiService({group, version})));
  }
  return result;
}

absl::StatusOr<std::string> ApiRegistrar::Reload(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(
      const rest::ListResult list,
      surroundings_->store->List(SystemCall(ctx), {.include_unreadable = true}));
  std::set<GroupVersion> gone;
  for (const auto& [name, entry] : entries_) gone.insert(name);
  for (const SharedObject& item : list.items) {
    const std::shared_ptr<const Object> object = ReadApiService(item, surroundings_->logger);
    if (object == nullptr) continue;
    Put(object->As<APIService>());
    gone.erase(VersionOf(object->As<APIService>()));
  }
  for (const GroupVersion& name : gone) Remove(name);
  return list.metadata.resource_version();
}

absl::Status ApiRegistrar::Drain(const Context& ctx) {
  for (bool more = true; more;) {
    KEELSON_ASSIGN_OR_RETURN(const rest::Watch::Batch batch, watch_->Read(ctx, 64));
    for (const rest::Event& event : batch.events) {
      const auto object = ReadApiService(event.object, surroundings_->logger);
      if (object == nullptr) return absl::DataLossError("only a list can tell what is left");
      if (event.type == EventType::kDeleted) {
        Remove(VersionOf(object->As<APIService>()));
      } else {
        Put(object->As<APIService>());
      }
    }
    more = batch.more;
  }
  return absl::OkStatus();
}

void ApiRegistrar::Put(const APIService& service) {
  const GroupVersion name = VersionOf(service);
  const auto [place, is_new] = entries_.try_emplace(name);
  Entry& entry = place->second;
  if (is_new) entry.registered = BuiltinRegistration(name);
  const bool changed = entry.service.metadata().uid() != service.metadata().uid() ||
                       !Equal(entry.service.spec(), service.spec());
  entry.service = service;
  if (IsManagedForCrds(service)) changed_groups_.insert(name.group);

  if (!IsDelegated(service)) {
    RegisterLocal(name, LocalRegistration(service), entry);
    const Availability stored = AvailabilityOf(service);
    if (!service.spec().has_service() && (!stored.available || stored.reason != "Local")) {
      unreported_.insert(name);
    }
  } else if (entry.monitor == nullptr) {
    entry.monitor = std::make_unique<ExtensionMonitor>(surroundings_, api_, service);
  } else if (changed) {
    entry.monitor->Update(service);
  }
}

void ApiRegistrar::Remove(const GroupVersion& name) {
  auto removed = entries_.extract(name);
  if (!removed) return;
  RegisterLocal(name, BuiltinRegistration(name), removed.mapped());
  changed_groups_.insert(name.group);
}

void ApiRegistrar::RegisterLocal(const GroupVersion& name, std::optional<Registration> wanted,
                                 Entry& entry) {
  if (entry.monitor != nullptr) {
    entry.monitor->Stop();
    stopping_.push_back(std::move(entry.monitor));
  } else if (entry.registered == wanted) {
    return;
  }
  if (wanted) {
    api_->Register({*wanted}).IgnoreError();  // Its names are sound.
  } else {
    api_->Unregister(name);
  }
  entry.registered = std::move(wanted);
}

absl::Status ApiRegistrar::ReportLocal(const Context& ctx) {
  for (; !unreported_.empty(); unreported_.erase(unreported_.begin())) {
    const auto entry = entries_.find(*unreported_.begin());
    if (entry == entries_.end() || entry->second.service.spec().has_service()) continue;
    KEELSON_RETURN_IF_ERROR(ReportAvailability(ctx, *surroundings_->store, entry->second.service,
                                               LocalAvailability(), surroundings_->clock->Now(),
                                               [](const Availability&) { return true; }));
  }
  return absl::OkStatus();
}

}  // namespace keelson::resources
