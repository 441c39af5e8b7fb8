import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.util.GenericOptionsParser;
import org.apache.hadoop.util.Tool;

/**
 * Runs Streaming jobs in Hadoop's local runner. Each argument is a directory with a file "args", whose words end
 * with NUL. The directory gets a file "result": "ok" with the counters, or why the job failed.
 */
public class LocalJobs {
  public static void main(String[] dirs) throws Exception {
    List<Callable<Path>> jobs = new ArrayList<>();
    for (String dir : dirs) {
      jobs.add(() -> Files.writeString(Path.of(dir, "result"), run(dir)));
    }
    ExecutorService threads = Executors.newFixedThreadPool(3);
    for (Future<Path> job : threads.invokeAll(jobs)) {
      job.get();
    }
    System.exit(0);
  }

  private static String run(String dir) {
    try {
      Tool streamJob = (Tool) Class.forName("org.apache.hadoop.streaming.StreamJob").getConstructor().newInstance();
      Configuration conf = new Configuration();
      conf.set("hadoop.tmp.dir", dir + "/tmp");
      conf.set("mapreduce.jobtracker.staging.root.dir", dir + "/tmp");
      conf.setInt("mapreduce.task.io.sort.mb", 2);
      conf.setInt("mapreduce.client.completion.pollinterval", 20);
      String[] args = Files.readString(Path.of(dir, "args")).split("\0");
      String[] own;
      synchronized (GenericOptionsParser.class) {
        own = new GenericOptionsParser(conf, args).getRemainingArgs();
      }
      streamJob.setConf(conf);
      return submit(describe(streamJob, own));
    } catch (Exception e) {
      return e + " " + e.getCause();
    }
  }

  /** Takes the steps of StreamJob.run that come before it submits. */
  private static JobConf describe(Tool streamJob, String[] args) throws ReflectiveOperationException {
    var argv = streamJob.getClass().getDeclaredField("argv_");
    var job = streamJob.getClass().getDeclaredField("jobConf_");
    argv.setAccessible(true);
    job.setAccessible(true);
    argv.set(streamJob, args);
    for (String name : List.of("preProcessArgs", "parseArgv", "postProcessArgs", "setJobConf")) {
      var step = streamJob.getClass().getDeclaredMethod(name);
      step.setAccessible(true);
      step.invoke(streamJob);
    }
    return (JobConf) job.get(streamJob);
  }

  /** Connecting to the local runner sets mapreduce.job.maps to 1. That is undone, to get the splits of YARN. */
  private static String submit(JobConf conf) throws Exception {
    conf.setUseNewMapper(false);
    conf.setUseNewReducer(false);
    Job job = Job.getInstance(conf);
    var connect = Job.class.getDeclaredMethod("connect");
    connect.setAccessible(true);
    connect.invoke(job);
    job.getConfiguration().setInt("mapreduce.job.maps", conf.getNumMapTasks());
    if (!job.waitForCompletion(false)) {
      return "the job failed";
    }
    StringBuilder result = new StringBuilder("ok\n");
    for (CounterGroup group : job.getCounters()) {
      for (Counter counter : group) {
        result.append('\t').append(counter.getDisplayName()).append('=').append(counter.getValue()).append('\n');
      }
    }
    return result.toString();
  }
}
