// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/shared_object.h"

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "runtime/json/message_to_json.h"
#include "runtime/objects/json_content.h"

namespace keelson {
namespace {

absl::StatusOr<std::string> EncodeAsServed(const Object& object, Format format) {
  if (!runtime::IsMessageAlone(object) || format == Format::kProtobuf)
    return Encode(object, format);
  std::string json =
      runtime::MessageToJson(*object.message(), object.gvk(), runtime::Embedded::kWithKind);
  if (format == Format::kJson) return json;
  KEELSON_ASSIGN_OR_RETURN(const Value tree, ParseJson(json));
  return ToYaml(tree);
}

}  // namespace

// Either an original or a view of another state. The original owns its views, and a handle to a
// view keeps the original alive.
struct SharedObject::State {
  using ObjectPtr = std::shared_ptr<const Object>;

  struct Viewing {
    const State* source;
    std::optional<Scheme> scheme;      // Without one, the view has its JSON from the start.
    std::unique_ptr<State> next_view;  // Of the same source.
  };

  ~State() {
    for (const auto& encoding : encodings) delete encoding.load(std::memory_order_relaxed);
  }

  // `decoded` is null, or the object of this state or of one that it views.
  bool IsOwn(const ObjectPtr& decoded) const {
    return decoded != nullptr && (viewing == nullptr || decoded->gvk() == gvk);
  }

  ObjectPtr Borrow() const {
    const std::lock_guard lock(mutex);
    return lent.lock();
  }

  absl::StatusOr<ObjectPtr> Load(const ObjectPtr& decoded) const {
    if (IsOwn(decoded)) return decoded;
    if (ObjectPtr borrowed = Borrow()) return borrowed;
    KEELSON_ASSIGN_OR_RETURN(Object object, Make(decoded));
    return std::make_shared<const Object>(std::move(object));
  }

  absl::StatusOr<Object> Make(const ObjectPtr& decoded) const {
    if (viewing == nullptr) return load();
    if (!viewing->scheme) return Decode(*json().load(), Format::kJson, Kind{.gvk = gvk});
    if (gvk == KindOf<meta::v1::PartialObjectMetadata>().gvk) {
      KEELSON_ASSIGN_OR_RETURN(const ObjectPtr whole, viewing->source->Load(decoded));
      meta::v1::PartialObjectMetadata partial;
      *partial.mutable_metadata() = whole->metadata();
      return Object(std::move(partial));
    }
    KEELSON_ASSIGN_OR_RETURN(Object source, viewing->source->Copy(decoded));
    return viewing->scheme->Convert(std::move(source), gvk);
  }

  absl::StatusOr<Object> Copy(const ObjectPtr& decoded) const {
    if (IsOwn(decoded)) return *decoded;
    return Make(decoded);
  }

  std::atomic<const std::string*>& json() const {
    return encodings[static_cast<std::size_t>(Format::kJson)];
  }

  // Where the view of that kind is, or belongs. Needs the mutex.
  std::unique_ptr<State>& SlotOf(const GroupVersionKind& wanted) {
    std::unique_ptr<State>* view = &first_view;
    while (*view != nullptr && (*view)->gvk != wanted) view = &(*view)->viewing->next_view;
    return *view;
  }

  std::unique_ptr<State> NewView(const GroupVersionKind& as, std::optional<Scheme> scheme) const {
    auto view = std::make_unique<State>();
    view->gvk = as;
    view->viewing = std::make_unique<Viewing>(Viewing{this, std::move(scheme)});
    return view;
  }

  GroupVersionKind gvk;
  // Empty for a view, and when every handle holds the object.
  Loader load;
  std::unique_ptr<Viewing> viewing;
  // By format. Set once, under the mutex, and read without it.
  mutable std::array<std::atomic<const std::string*>, 3> encodings{};
  mutable std::mutex mutex;
  std::weak_ptr<const Object> lent;  // What the last handle from WithDecoded holds.
  std::unique_ptr<State> first_view;
};

SharedObject::SharedObject(Object object)
    : state_(std::make_shared<State>()),
      decoded_(std::make_shared<const Object>(std::move(object))) {
  state_->gvk = decoded_->gvk();
}

SharedObject::SharedObject(const GroupVersionKind& gvk, Loader load)
    : state_(std::make_shared<State>()) {
  state_->gvk = gvk;
  state_->load = std::move(load);
}

const GroupVersionKind& SharedObject::gvk() const { return state_->gvk; }

SharedObject SharedObject::WithDecoded(Object object) const {
  SharedObject handle = *this;
  // Not make_shared, whose block the weak pointer would keep for as long as the state.
  handle.decoded_ = std::make_unique<const Object>(std::move(object));
  const std::lock_guard lock(state_->mutex);
  if (state_->IsOwn(handle.decoded_)) state_->lent = handle.decoded_;
  return handle;
}

absl::StatusOr<std::shared_ptr<const Object>> SharedObject::object() const {
  return state_->Load(decoded_);
}

absl::StatusOr<std::string_view> SharedObject::Encode(Format format) const {
  std::atomic<const std::string*>& slot = state_->encodings[static_cast<std::size_t>(format)];
  if (const std::string* bytes = slot.load(std::memory_order_acquire)) return *bytes;
  // The loader and the conversions are users' code, so they run outside the lock.
  KEELSON_ASSIGN_OR_RETURN(const State::ObjectPtr loaded, object());
  const std::lock_guard lock(state_->mutex);
  if (slot.load(std::memory_order_relaxed) == nullptr) {
    KEELSON_ASSIGN_OR_RETURN(const std::string bytes, EncodeAsServed(*loaded, format));
    // A copy has no spare capacity.
    slot.store(new std::string(bytes), std::memory_order_release);
  }
  return *slot.load(std::memory_order_relaxed);
}

SharedObject SharedObject::View(const Scheme& scheme, const GroupVersionKind& gvk) const {
  if (gvk == state_->gvk) return *this;
  const std::lock_guard lock(state_->mutex);
  std::unique_ptr<State>& view = state_->SlotOf(gvk);
  if (view == nullptr) view = state_->NewView(gvk, scheme);
  SharedObject handle = *this;
  handle.state_ = std::shared_ptr<State>(state_, view.get());
  return handle;
}

absl::Status SharedObject::KeepView(const Object& converted) const {
  KEELSON_ASSIGN_OR_RETURN(const std::string json, keelson::Encode(converted, Format::kJson));
  std::unique_ptr<State> made = state_->NewView(converted.gvk(), std::nullopt);
  made->json() = new std::string(json);
  const std::lock_guard lock(state_->mutex);
  std::unique_ptr<State>& view = state_->SlotOf(converted.gvk());
  if (view == nullptr) view = std::move(made);
  return absl::OkStatus();
}

bool SharedObject::HasView(const GroupVersionKind& gvk) const {
  if (gvk == state_->gvk) return true;
  const std::lock_guard lock(state_->mutex);
  return state_->SlotOf(gvk) != nullptr;
}

}  // namespace keelson
