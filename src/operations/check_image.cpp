#include "operations/check_image.h"

namespace sok::operations {

ImageReport check_image(Call& call, const ImageCheckRequest& request) {
  if (!request.requirements.empty())
    read_text(request.requirements, "the requirements file", 4 * kMiB);  // before any wait
  const server::Identity identity = locate(call, request.server);
  const Context context = call.begin(5min);
  const auto asking = request.client.describe(context);
  // The full proof, since it names what keeps an executor from starting.
  const Connection connection = reach(call, identity, request.route.listen(), server::Proof::query, context);
  spark::Session session(connection.link->target());
  const image::Survey survey = image::survey_executor(session, request.requirements, context);

  const server::LocalPython& python = asking.get();
  const bool compared = !python.pyspark_version.empty();
  image::Client client;
  if (compared) {
    client = {python.version, python.pyspark_version,
              image::local_versions(python.executable, survey, context)};
    client.pyspark_package = python.pyspark_package;
  }
  client.follows = compared && connection.readiness.runtime.takes_python;
  return {connection.readiness.observation.driver.value().image, survey.pins_source,
          compared ? python.executable : "", image::compare(survey, client)};
}

}  // namespace sok::operations
