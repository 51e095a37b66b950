# The Spring Boot example under lameduck. From the top of the checkout:
#
#   docker build -t lameduck .
#   docker build -t orders -f packaging/docker/spring-boot.Dockerfile examples/spring-boot
ARG JRE=eclipse-temurin:25-jre
FROM ${JRE}
COPY --from=lameduck /lameduck /usr/local/bin/
COPY target/orders.jar /opt/app/app.jar
USER 65534:65534
ENV SERVER_ADDRESS=0.0.0.0

# Variables rather than flags, so that `docker run -e` and a pod can change them.
# `docker stop` kills after 10 s. A JVM that stops cleanly on SIGTERM exits with 143.
ENV LAMEDUCK_GRACE=9s \
    LAMEDUCK_DRAIN=true \
    LAMEDUCK_WAIT_THREADS=* \
    LAMEDUCK_REMAP_EXIT=143
ENTRYPOINT ["lameduck", "--"]
CMD ["java", "-jar", "/opt/app/app.jar"]
