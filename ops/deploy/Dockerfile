# From the top of the checkout, after mvn -DskipTests install:
#   docker build -f ops/deploy/Dockerfile -t bloomgate:0.1.0 .
FROM eclipse-temurin:17-jre AS unpacked
ADD sync-daemon/target/bloomgate-*.tar.gz /unpacked/
# Fails if the build left tarballs of two versions.
RUN mv -T /unpacked/bloomgate-* /opt/bloomgate

FROM eclipse-temurin:17-jre
COPY --from=unpacked /opt/bloomgate /opt/bloomgate
ENV PATH=/opt/bloomgate/bin:$PATH
ENV JAVA_OPTS=-XX:MaxRAMPercentage=60
ENV BLOOMGATE_MONITORING_ADDRESS=0.0.0.0:8481
USER 10001:10001
EXPOSE 8481
ENTRYPOINT ["bloomgate"]
CMD ["run"]
