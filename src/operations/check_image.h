#pragma once

#include "image/comparison.h"
#include "operations/connect.h"

namespace sok::operations {

struct ImageCheckRequest {
  ServerChoice server;
  Path requirements{};  // those that the image was built from, if empty
  Route route{};
  Client client{};
};

struct ImageReport {
  std::string image;
  std::string pins_source;   // empty if there are no pins
  std::string local_python;  // empty if no Python with PySpark was compared
  std::vector<image::Check> checks;
};

// Compares what an executor has with the pins and with the client.
ImageReport check_image(Call& call, const ImageCheckRequest& request);

}  // namespace sok::operations
