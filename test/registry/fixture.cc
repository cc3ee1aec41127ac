// SPDX-License-Identifier: Apache-2.0
#include "registry/fixture.h"

#include <stdexcept>

#include "absl/strings/str_join.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"

namespace keelson::test {

absl::StatusOr<RecordPtr> SpiedStorage::Get(const Context& ctx, std::string_view key) {
  return real->Get(ctx, key);
}

absl::StatusOr<Storage::Page> SpiedStorage::Range(const Context& ctx, const RangeOptions& options) {
  KEELSON_RETURN_IF_ERROR(before("range"));
  return real->Range(ctx, options);
}

absl::StatusOr<RecordPtr> SpiedStorage::Put(const Context& ctx, std::string_view key,
                                            std::string value, const PutOptions& options) {
  KEELSON_RETURN_IF_ERROR(before("put"));
  return real->Put(ctx, key, std::move(value), options);
}

absl::StatusOr<Revision> SpiedStorage::Delete(const Context& ctx, std::string_view key,
                                              Revision expected) {
  KEELSON_RETURN_IF_ERROR(before("delete"));
  return real->Delete(ctx, key, expected);
}

std::unique_ptr<StorageWatch> SpiedStorage::Watch(std::string prefix, Revision after,
                                                  std::function<void()> wake) {
  return real->Watch(std::move(prefix), after, silent ? nullptr : std::move(wake));
}

absl::StatusOr<Revision> SpiedStorage::CurrentRevision(const Context& ctx) {
  return real->CurrentRevision(ctx);
}

absl::Status SpiedStorage::Compact(const Context& ctx, Revision revision) {
  return real->Compact(ctx, revision);
}

Observer::Observer(rest::Watcher& watcher, const rest::Call& call,
                   const rest::WatchOptions& options)
    : watch(Ok(watcher.OpenWatch(call, options))) {
  watch->Start([this] { woken.Raise(); });
}

std::string Observer::Drain() {
  woken.WasRaised();
  objects.clear();
  std::vector<std::string> lines;
  for (bool more = true; more;) {
    const auto batch = watch->Read(TestContext(), 2);
    if (!batch.ok()) {
      lines.emplace_back(ReasonName(ReasonOf(batch.status())));
      break;
    }
    for (const rest::Event& event : batch->events) {
      objects.push_back(CrateOf(event.object));
      lines.emplace_back(EventTypeName(event.type));
      if (event.type != EventType::kBookmark)
        lines.back() += " " + objects.back().metadata().name();
    }
    if (batch->ended) lines.emplace_back("ended");
    more = batch->more;
  }
  return absl::StrJoin(lines, ", ");
}

std::string Observer::Await() {
  std::string events;
  while (events.empty()) {
    REQUIRE_OK(woken.Await(TestContext()));
    events = Drain();
  }
  return events;
}

Crate CrateOf(const SharedObject& shared) { return Ok(shared.object())->As<Crate>(); }

Crate Named(const std::string& name, const Edit& edit) {
  Crate crate;
  crate.mutable_metadata()->set_name(name);
  if (edit) edit(crate);
  return crate;
}

Edit Labelled(const std::string& key, const std::string& value) {
  return [=](Crate& crate) { (*crate.mutable_metadata()->mutable_labels())[key] = value; };
}

Edit Finalized(const std::string& finalizer) {
  return [=](Crate& crate) { crate.mutable_metadata()->add_finalizers(finalizer); };
}

Edit OnNode(const std::string& node) {
  return [=](Crate& crate) { crate.set_node(node); };
}

Edit Sized(int size) {
  return [=](Crate& crate) { crate.set_size(size); };
}

std::string Verdict(const absl::Status& status) {
  const meta::v1::Status reply = ToApiStatus(status);
  std::string text = std::to_string(reply.code());
  if (!reply.reason().empty()) text += " " + reply.reason();
  for (const auto& cause : reply.details().causes()) {
    if (!cause.field().empty()) text += " " + cause.field();
  }
  return text;
}

Crates::Crates(HistoryLimits history)
    : storage(std::make_shared<SpiedStorage>(MakeMemoryStorage({clock, history}))),
      options{.storage = storage, .clock = clock} {
  strategy.fields = {{"node", [](const Object& object) { return object.As<Crate>().node(); }}};
  Open();
}

void Crates::Open() {
  registry = Ok(Registry::Create(options));
  store = Twin();
}

std::shared_ptr<Store> Crates::Twin() {
  if (!registry) throw std::logic_error("the registry is closed");
  return Ok(registry->MakeStore(KindOf<Crate>(), strategy));
}

rest::Call Crates::At(std::string name, std::string namespace_name) const {
  return {.ctx = ctx, .namespace_ = std::move(namespace_name), .name = std::move(name)};
}

absl::StatusOr<SharedObject> Crates::TryCreate(const Crate& crate, const rest::CreateOptions& how) {
  return store->Create(At(), crate, how);
}

Crate Crates::Create(const std::string& name, const Edit& edit) {
  return CrateOf(Ok(TryCreate(Named(name, edit))));
}

absl::StatusOr<SharedObject> Crates::TryGet(const std::string& name) {
  return store->Get(At(name), {});
}

Crate Crates::Get(const std::string& name) { return CrateOf(Ok(TryGet(name))); }

absl::StatusOr<rest::UpdateResult> Crates::Put(const Crate& crate, const rest::UpdateOptions& how) {
  return store->Update(
      At(crate.metadata().name()), [&](const Object*) { return Object(crate); }, how);
}

absl::StatusOr<rest::UpdateResult> Crates::TryPatch(const std::string& name, const Edit& edit) {
  return store->Update(At(name), Editing(edit), {.patch = true});
}

Crate Crates::Patch(const std::string& name, const Edit& edit) {
  return CrateOf(Ok(TryPatch(name, edit)).object);
}

absl::StatusOr<rest::DeleteResult> Crates::Delete(const std::string& name,
                                                  std::string_view request) {
  rest::DeleteOptions how;
  REQUIRE_OK(FromValue(Ok(ParseJson(request)), how.request));
  return store->Delete(At(name), how);
}

std::string Crates::Version() { return std::to_string(Ok(storage->CurrentRevision(ctx))); }

std::string Names(const rest::ListResult& list) {
  return absl::StrJoin(list.items, " ", [](std::string* out, const SharedObject& item) {
    *out += CrateOf(item).metadata().name();
  });
}

rest::Mutation Editing(Edit edit) {
  return [change = std::move(edit)](const Object* current) {
    Object object = *current;
    change(object.As<Crate>());
    return object;
  };
}

}  // namespace keelson::test
