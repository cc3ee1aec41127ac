// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/registry/store.h"
#include "registry/transaction.h"

namespace keelson::registry {

std::shared_ptr<Store> MakeGenericStore(Backend backend);

}  // namespace keelson::registry
