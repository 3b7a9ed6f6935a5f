import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const KAFKA_4 = '4.1.0';
export const KAFKA_3 = '3.9.1';

export const defaultKafkaVersion = () => process.env.KAFKA_VERSION || KAFKA_4;

const dependency = (group, artifact, version) =>
  `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;

const pom = (version) => `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tripstitch</groupId><artifactId>local-kafka</artifactId><version>1</version>
  <dependencies>
    ${dependency('org.apache.kafka', 'kafka_2.13', version)}
    ${dependency('org.slf4j', 'slf4j-simple', '1.7.36')}
  </dependencies>
</project>`;

/** The folder that holds the broker's jars. Maven fetches them on first use. */
export async function kafkaJars(version) {
  if (!/^\d+\.\d+\.\d+$/.test(version)) throw new Error(`KAFKA_VERSION must look like ${KAFKA_4}`);
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tripstitch');
  const jars = join(cache, `kafka-${version}`);
  if (existsSync(jars)) return jars;

  console.error(`Fetching Kafka ${version} with Maven into ${jars}`);
  await mkdir(cache, { recursive: true });
  const work = await mkdtemp(join(cache, 'fetching-'));
  try {
    await writeFile(join(work, 'pom.xml'), pom(version));
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';
    await promisify(execFile)('mvn', ['-B', '-q', goal, '-DoutputDirectory=jars'], {
      cwd: work,
      env: { ...process.env, MAVEN_OPTS: `-XX:TieredStopAtLevel=1 ${process.env.MAVEN_OPTS ?? ''}` },
    });
    await rename(join(work, 'jars'), jars);
  } catch (cause) {
    // Another process may have finished the same download first.
    if (existsSync(jars)) return jars;
    const why =
      cause.code === 'ENOENT' ? 'install Maven and Java 17 or later' : cause.stdout || cause.message;
    throw new Error(`cannot fetch Kafka ${version}: ${why}`, { cause });
  } finally {
    await rm(work, { recursive: true, force: true });
  }
  return jars;
}
