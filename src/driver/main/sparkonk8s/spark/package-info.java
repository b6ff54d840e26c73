/**
 * Typed views of what is private to Spark, or differs between its releases. Only this package uses
 * reflection on Spark. Each view binds its members as its class is initialised, which {@link
 * sparkonk8s.spark.Linkage} does when the driver starts.
 */
package sparkonk8s.spark;
