// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/object.h"

#include <cstdio>
#include <cstdlib>
#include <typeinfo>

#include "runtime/types/plan.h"

namespace keelson {

Object::Object() = default;

Object::Object(Unstructured unstructured)
    : unstructured_(std::make_unique<Unstructured>(std::move(unstructured))) {}

Object::Object(std::unique_ptr<google::protobuf::Message> message) : message_(std::move(message)) {
  if (message_ != nullptr) plan_ = &runtime::PlanOf(*message_->GetDescriptor());
}

Object::Object(std::unique_ptr<google::protobuf::Message> message, const GroupVersionKind& gvk)
    : Object(std::move(message)) {
  if (message_ != nullptr && gvk != plan_->gvk) {
    other_gvk_ = std::make_shared<const GroupVersionKind>(gvk);
  }
}

Object::Object(const Object& other)
    : plan_(other.plan_), other_gvk_(other.other_gvk_), kept_(other.kept_) {
  if (other.message_ != nullptr) {
    message_.reset(other.message_->New());
    message_->CopyFrom(*other.message_);
  } else if (other.unstructured_ != nullptr) {
    unstructured_ = std::make_unique<Unstructured>(*other.unstructured_);
  }
}

Object& Object::operator=(const Object& other) {
  if (this != &other) *this = Object(other);
  return *this;
}

Object::Object(Object&& other) noexcept = default;
Object& Object::operator=(Object&& other) noexcept = default;
Object::~Object() = default;

const GroupVersionKind& Object::gvk() const {
  if (message_ != nullptr) return other_gvk_ != nullptr ? *other_gvk_ : plan_->gvk;
  if (unstructured_ != nullptr) return unstructured_->gvk();
  static const auto* const kNone = new GroupVersionKind;
  return *kNone;
}

const ObjectMeta& Object::metadata() const {
  if (unstructured_ != nullptr) return unstructured_->metadata();
  if (message_ == nullptr || plan_->metadata == nullptr) return ObjectMeta::default_instance();
  return static_cast<const ObjectMeta&>(
      message_->GetReflection()->GetMessage(*message_, plan_->metadata));
}

ObjectMeta* Object::mutable_metadata() {
  if (unstructured_ != nullptr) return unstructured_->mutable_metadata();
  if (message_ == nullptr || plan_->metadata == nullptr) return nullptr;
  return static_cast<ObjectMeta*>(
      message_->GetReflection()->MutableMessage(message_.get(), plan_->metadata));
}

const google::protobuf::Message* Object::MessageLike(
    const google::protobuf::Message& sample) const {
  const google::protobuf::Message* held = message();
  return held != nullptr && typeid(*held) == typeid(sample) ? held : nullptr;
}

void Object::FailWrongType() const {
  std::string held = empty() ? "nothing" : "an Unstructured";
  if (message_ != nullptr) held = message_->GetTypeName();
  std::fprintf(stderr, "keelson: Object::As asked for the wrong type: it holds %s\n", held.c_str());
  std::abort();
}

}  // namespace keelson
