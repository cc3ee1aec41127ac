// SPDX-License-Identifier: Apache-2.0
#include "crd/lifecycle/publisher.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/server/stores.h"

namespace keelson::crd {
namespace {

constexpr std::size_t kDefinitionsPerRead = 64;

GroupResource DefinedResource(const Crd& crd) {
  return {crd.spec().group(), crd.spec().names().plural()};
}

// These names become a storage prefix, and what is in storage need not have been validated.
bool HasSoundNames(const Crd& crd) {
  const auto [group, plural] = DefinedResource(crd);
  return crd.metadata().name() == Cat(plural, ".", group) && CheckDnsLabel(plural).empty() &&
         CheckDnsSubdomain(group).empty() && group.find('.') != std::string::npos;
}

bool ServesAlike(const Crd& a, const Crd& b) {
  return a.metadata().generation() == b.metadata().generation() &&
         IsEstablished(a) == IsEstablished(b) &&
         Equal(a.status().accepted_names(), b.status().accepted_names());
}

std::shared_ptr<const Crd> OutlineOf(Crd crd) {
  for (CrdVersion& version : *crd.mutable_spec()->mutable_versions()) version.clear_schema();
  crd.mutable_metadata()->clear_managed_fields();
  crd.mutable_metadata()->mutable_annotations()->erase(
      "kubectl.kubernetes.io/last-applied-configuration");
  // A copy, since a cleared field keeps its memory.
  return std::make_shared<const Crd>(crd);
}

}  // namespace

CrdPublisher::CrdPublisher(CrdSurroundings surroundings, Logger logger, std::function<void()> wake)
    : surroundings_(std::move(surroundings)), logger_(std::move(logger)), wake_(std::move(wake)) {}

void CrdPublisher::Open(Registry& registry, const std::shared_ptr<ApiServer>& api) {
  const std::lock_guard lock(mutex_);
  registry_ = &registry;
  api_ = api;
}

void CrdPublisher::Close() {
  const std::lock_guard lock(mutex_);
  registry_ = nullptr;
  api_.reset();
  watch_.reset();
}

absl::Status CrdPublisher::CatchUp(const Context& ctx) {
  std::shared_ptr<ApiServer> api;  // Let go of under no lock.
  const std::lock_guard lock(mutex_);
  api = api_.lock();
  if (api == nullptr || (watch_ != nullptr && Drain(ctx, *api).ok())) return absl::OkStatus();
  // Should this caller give up, no watch is left to wake the next.
  if (std::exchange(watch_, nullptr) != nullptr) wake_();
  return Reload(ctx, *api);
}

std::set<std::string> CrdPublisher::TakeChangedGroups() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changed_groups_, {});
}

std::vector<KnownCrd> CrdPublisher::InGroup(const std::string& group) {
  std::vector<KnownCrd> known;
  const std::lock_guard lock(mutex_);
  if (const auto found = groups_.find(group); found != groups_.end()) {
    for (const auto& [plural, entry] : found->second) known.push_back(entry.known);
  }
  return known;
}

absl::Status CrdPublisher::Reload(const Context& ctx, ApiServer& api) {
  const rest::Call call = SystemCall(ctx);
  KEELSON_ASSIGN_OR_RETURN(const rest::ListResult list,
                           surroundings_.definitions->List(call, {.include_unreadable = true}));
  std::set<GroupResource> gone;
  for (const auto& [group, entries] : groups_) {
    for (const auto& entry : entries) gone.insert({group, entry.first});
  }
  for (const SharedObject& item : list.items) {
    const std::shared_ptr<const Object> object = Read(item);
    if (object == nullptr) continue;
    Put(object->As<Crd>(), api);
    gone.erase(DefinedResource(object->As<Crd>()));
  }
  for (const GroupResource& resource : gone) Remove(resource, api);
  KEELSON_ASSIGN_OR_RETURN(watch_,
                           surroundings_.definitions->OpenWatch(
                               call, {.resource_version = list.metadata.resource_version()}));
  watch_->Start(wake_);
  return absl::OkStatus();
}

absl::Status CrdPublisher::Drain(const Context& ctx, ApiServer& api) {
  for (bool more = true; more;) {
    KEELSON_ASSIGN_OR_RETURN(const rest::Watch::Batch batch,
                             watch_->Read(ctx, kDefinitionsPerRead));
    for (const rest::Event& event : batch.events) {
      const std::shared_ptr<const Object> object = Read(event.object);
      if (object == nullptr) return absl::DataLossError("only a list can tell what is left");
      if (event.type == EventType::kDeleted) {
        Remove(DefinedResource(object->As<Crd>()), api);
      } else {
        Put(object->As<Crd>(), api);
      }
    }
    more = batch.more;
  }
  return absl::OkStatus();
}

std::shared_ptr<const Object> CrdPublisher::Read(const SharedObject& stored) const {
  const absl::StatusOr<std::shared_ptr<const Object>> object = stored.object();
  if (object.ok() && HasSoundNames((*object)->As<Crd>())) return *object;
  const std::string why = object.ok() ? Cat(Quote((*object)->metadata().name()), " is misnamed")
                                      : std::string(object.status().message());
  logger_.Log(LogLevel::kError, "a stored definition is passed over", {{"error", why}});
  return nullptr;
}

void CrdPublisher::Put(const Crd& crd, ApiServer& api) {
  const GroupResource resource = DefinedResource(crd);
  const auto before = groups_[resource.group][resource.resource].known.outline;
  const bool is_new = before == nullptr || before->metadata().uid() != crd.metadata().uid();
  if (is_new) Remove(resource, api);
  Entry& entry = groups_[resource.group][resource.resource];
  entry.known.outline = OutlineOf(crd);
  entry.known.shadowed = entry.store == nullptr && api.HasRoutes(resource);
  if (!entry.known.shadowed && (is_new || !ServesAlike(*before, crd))) Serve(crd, entry, api);
  changed_groups_.insert(resource.group);
  wake_();
}

void CrdPublisher::Remove(const GroupResource& resource, ApiServer& api) {
  Group& group = groups_[resource.group];
  if (const auto removed = group.extract(resource.resource); removed && removed.mapped().store) {
    api.RemoveRoutes(resource);
    removed.mapped().store->Retire();
  }
  if (group.empty()) groups_.erase(resource.group);
  changed_groups_.insert(resource.group);
  wake_();
}

void CrdPublisher::Serve(const Crd& crd, Entry& entry, ApiServer& api) {
  absl::StatusOr<StoredResource> made = StoredResource();
  if (IsEstablished(crd)) made = MakeCustomResource(*registry_, crd, surroundings_);
  const bool has_routes = made.ok() && !made->routes.empty();
  const absl::Status status =
      has_routes ? api.ReplaceRoutes(DefinedResource(crd), std::move(made->routes)) : made.status();
  if (!status.ok()) {
    logger_.Log(LogLevel::kError, "a definition cannot be served",
                {{"name", crd.metadata().name()}, {"error", ToStd(status.message())}});
  }
  const std::shared_ptr<Store> before =
      std::exchange(entry.store, has_routes && status.ok() ? made->store : nullptr);
  if (before == nullptr) return;
  if (entry.store == nullptr) api.RemoveRoutes(DefinedResource(crd));
  before->Retire();
}

}  // namespace keelson::crd
