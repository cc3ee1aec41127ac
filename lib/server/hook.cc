// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/hook.h"

namespace keelson::internal {

HookHandle::HookHandle() = default;
HookHandle::HookHandle(const HookHandle& other) = default;
HookHandle& HookHandle::operator=(const HookHandle& other) = default;
HookHandle::~HookHandle() = default;
HookHandle::Held::~Held() = default;

void HookHandle::Own(Held* held) { held_.reset(held); }

}  // namespace keelson::internal
