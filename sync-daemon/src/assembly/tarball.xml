<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>tarball</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../ops</directory>
      <outputDirectory>bin</outputDirectory>
      <includes>
        <!-- The folder itself, or it would get its mode from the umask of whoever unpacks it. -->
        <include>%regex[]</include>
        <include>bloomgate</include>
        <include>force-rebuild</include>
      </includes>
      <fileMode>0755</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>${project.build.directory}/quarkus-app</directory>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/../ops/deploy</directory>
      <outputDirectory>deploy</outputDirectory>
      <!-- These build from a checkout. -->
      <excludes>
        <exclude>Dockerfile*</exclude>
        <exclude>compose*</exclude>
        <exclude>.env</exclude>
      </excludes>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/../src-docs</directory>
      <outputDirectory>docs</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>
</assembly>
