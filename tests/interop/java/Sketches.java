import java.util.Base64;
import org.apache.hadoop.hive.common.ndv.NumDistinctValueEstimator;
import org.apache.hadoop.hive.common.ndv.NumDistinctValueEstimatorFactory;

/** For each "KIND:FROM:TO", prints Hive's sketch of those numbers; for each sketch, what Hive makes of it. */
public class Sketches {
    public static void main(String[] arguments) {
        for (String argument : arguments) {
            String[] parts = argument.split(":");
            NumDistinctValueEstimator sketch;
            if (parts.length == 1) {
                byte[] bytes = Base64.getDecoder().decode(argument);
                sketch = NumDistinctValueEstimatorFactory.getNumDistinctValueEstimator(bytes);
            } else {
                sketch = NumDistinctValueEstimatorFactory.getEmptyNumDistinctValueEstimator(parts[0], 64);
                for (long number = Long.parseLong(parts[1]); number < Long.parseLong(parts[2]); number++)
                    sketch.addToEstimator(number);
            }
            String encoded = Base64.getEncoder().encodeToString(sketch.serialize());
            System.out.println(sketch.estimateNumDistinctValues() + " " + encoded);
        }
    }
}
