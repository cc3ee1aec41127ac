// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include "google/protobuf/message.h"
#include "keelson/base/value.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson {

namespace runtime {
struct KeptJson;
struct MessagePlan;
}  // namespace runtime

using ObjectMeta = meta::v1::ObjectMeta;

// An object of a kind that has no compiled type, such as a custom resource.
class Unstructured {
 public:
  Unstructured() = default;
  explicit Unstructured(GroupVersionKind gvk) : gvk_(std::move(gvk)) {}

  const GroupVersionKind& gvk() const { return gvk_; }
  void set_gvk(GroupVersionKind gvk) { gvk_ = std::move(gvk); }

  const ObjectMeta& metadata() const { return metadata_; }
  ObjectMeta* mutable_metadata() { return &metadata_; }

  // A map of every top-level field but `apiVersion`, `kind` and `metadata`.
  const Value& content() const { return content_; }
  Value& mutable_content() { return content_; }
  const Value& operator[](std::string_view key) const { return content_[key]; }

 private:
  GroupVersionKind gvk_;
  ObjectMeta metadata_;
  Value content_ = Value::Map();
};

template <typename T>
concept MessageType = std::derived_from<T, google::protobuf::Message>;

template <typename T>
concept ApiType = MessageType<T> || std::same_as<T, Unstructured>;

// An API object whose type is known only at run time: a message, an Unstructured, or nothing.
//
// A value: copies are deep, and need no Scheme or Codec.
class Object {
 public:
  Object();
  template <MessageType T>
  Object(T message) : Object(std::make_unique<T>(std::move(message))) {}
  Object(Unstructured unstructured);
  explicit Object(std::unique_ptr<google::protobuf::Message> message);
  // For a type that also serves a kind or version other than the one it declares.
  Object(std::unique_ptr<google::protobuf::Message> message, const GroupVersionKind& gvk);

  Object(const Object& other);
  Object(Object&& other) noexcept;
  Object& operator=(const Object& other);
  Object& operator=(Object&& other) noexcept;
  ~Object();

  bool empty() const { return message_ == nullptr && unstructured_ == nullptr; }
  const GroupVersionKind& gvk() const;

  // For a kind with no ObjectMeta, such as a list: an empty one, and null.
  const ObjectMeta& metadata() const;
  ObjectMeta* mutable_metadata();

  // Null unless the object holds a T.
  template <ApiType T>
  const T* TryAs() const {
    if constexpr (MessageType<T>) {
      return static_cast<const T*>(MessageLike(T::default_instance()));
    } else {
      return unstructured_.get();
    }
  }
  template <ApiType T>
  T* TryAs() {
    return const_cast<T*>(std::as_const(*this).template TryAs<T>());
  }

  // Aborts unless the object holds a T.
  template <ApiType T>
  const T& As() const {
    const T* held = TryAs<T>();
    if (held == nullptr) FailWrongType();
    return *held;
  }
  template <ApiType T>
  T& As() {
    return const_cast<T&>(std::as_const(*this).template As<T>());
  }

  // Null unless the object holds a message.
  const google::protobuf::Message* message() const { return message_.get(); }
  google::protobuf::Message* mutable_message() { return message_.get(); }
  // Whether it has its JSON beside the message: see keelson/runtime/json_content.h.
  bool keeps_json() const { return kept_ != nullptr; }

 private:
  friend struct runtime::KeptJson;

  // Null unless the message is of the class of `sample`.
  const google::protobuf::Message* MessageLike(const google::protobuf::Message& sample) const;
  [[noreturn]] void FailWrongType() const;

  std::unique_ptr<google::protobuf::Message> message_;
  std::unique_ptr<Unstructured> unstructured_;
  const runtime::MessagePlan* plan_ = nullptr;
  std::shared_ptr<const GroupVersionKind> other_gvk_;
  std::shared_ptr<const runtime::KeptJson> kept_;
};

}  // namespace keelson
