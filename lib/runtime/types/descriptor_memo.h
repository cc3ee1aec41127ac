// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <utility>

#include "google/protobuf/descriptor.h"

namespace keelson::runtime {

// Facts derived from descriptors, which never change once they are published. Reading one takes no
// lock. An instance is meant to be leaked, as the descriptors are.
template <typename T>
class DescriptorMemo {
 public:
  using Descriptor = google::protobuf::Descriptor;

  // Unless the value is known, calls `build(*this)`, which must Start it. All the values that it
  // starts are published when it returns, so they may point at each other.
  template <typename Build>
  const T& Get(const Descriptor& descriptor, const Build& build) {
    if (const T* known = FindPublished(descriptor)) return *known;
    const std::lock_guard lock(mutex_);
    if (const T* known = FindPublished(descriptor)) return *known;
    build(*this);
    for (; published_ < nodes_.size(); ++published_) {
      Node& node = nodes_[published_];
      std::atomic<Node*>& bucket = BucketOf(*node.descriptor);
      node.next = bucket.load(std::memory_order_relaxed);
      bucket.store(&node, std::memory_order_release);
    }
    return *FindPublished(descriptor);
  }

  // Only for `build`: the value, and whether it is new and so to be filled in.
  std::pair<T&, bool> Start(const Descriptor& descriptor) {
    if (T* known = FindPublished(descriptor)) return {*known, false};
    for (std::size_t i = published_; i < nodes_.size(); ++i) {
      if (nodes_[i].descriptor == &descriptor) return {nodes_[i].value, false};
    }
    Node& node = nodes_.emplace_back();
    node.descriptor = &descriptor;
    return {node.value, true};
  }

 private:
  struct Node {
    const Descriptor* descriptor = nullptr;
    Node* next = nullptr;
    T value;
  };

  std::atomic<Node*>& BucketOf(const Descriptor& descriptor) {
    return buckets_[reinterpret_cast<std::uintptr_t>(&descriptor) % buckets_.size()];
  }

  T* FindPublished(const Descriptor& descriptor) {
    Node* node = BucketOf(descriptor).load(std::memory_order_acquire);
    while (node != nullptr && node->descriptor != &descriptor) node = node->next;
    return node == nullptr ? nullptr : &node->value;
  }

  std::array<std::atomic<Node*>, 1021> buckets_{};  // A prime, since addresses are aligned.
  std::mutex mutex_;
  std::deque<Node> nodes_;
  std::size_t published_ = 0;
};

}  // namespace keelson::runtime
