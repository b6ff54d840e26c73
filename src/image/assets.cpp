#include "image/assets.h"

namespace sok::image {

const StringMap& assets() {
  static const StringMap kFiles = {
#include "image_assets.inc"
  };
  return kFiles;
}

}  // namespace sok::image
