# A small Hadoop cluster for trying bobbin. Every host runs this one image. Build it from the repository's root.
ARG BASE_IMAGE=debian:bookworm-slim
ARG GO_IMAGE=golang:1.26-bookworm

FROM ${GO_IMAGE} AS bobbin
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -buildvcs=false -ldflags='-s -w' -o /out/ ./cmd/bobbin ./examples/wordcount

FROM ${BASE_IMAGE} AS java
# The slim images lack the directory that Java's packages put their manual in.
RUN mkdir -p /usr/share/man/man1 \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        openjdk-17-jre-headless krb5-admin-server krb5-kdc krb5-user procps \
    && ln -s /usr/lib/jvm/java-17-openjdk-* /opt/java \
    && rm -rf /var/lib/apt/lists/*

# Hadoop's own jars, put together as in the test cluster.
FROM java AS hadoop
ARG HADOOP_VERSION=3.5.0
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends maven
WORKDIR /opt/hadoop
COPY e2e/cluster/files/pom.xml e2e/cluster/files/hadoop.sh ./
RUN mvn -B -q -Dhadoop.version=${HADOOP_VERSION} dependency:copy-dependencies \
        -DincludeScope=runtime -DoutputDirectory=lib -DexcludeArtifactIds=slf4j-log4j12 \
    && echo '/opt/hadoop/lib/*' >classpath \
    && mkdir -p bin web/webapps/hdfs web/webapps/datanode web/webapps/static \
    && for name in hadoop hdfs mapred yarn; do install hadoop.sh bin/$name; done

FROM java
COPY --from=hadoop /opt/hadoop /opt/hadoop
COPY --from=bobbin /out/ /usr/local/bin/
COPY docker/conf/ e2e/cluster/files/log4j.properties /etc/hadoop/
COPY docker/kerberos/krb5.conf /etc/krb5.conf
COPY docker/kerberos/security.xml /etc/hadoop/kerberos.xml
COPY docker/start.sh /usr/local/bin/start
RUN useradd --create-home hadoop && useradd --create-home --shell /bin/bash alice \
    && install -d -o hadoop /var/lib/hadoop
ENV JAVA_HOME=/opt/java HADOOP_CONF_DIR=/etc/hadoop LANG=C.UTF-8 \
    PATH=/opt/hadoop/bin:/opt/java/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
WORKDIR /home/alice
CMD ["start", "client"]
